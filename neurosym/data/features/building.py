"""Stream a source into a store, or go on with one that was interrupted."""

import logging
import shutil
from pathlib import Path

from rich.filesize import decimal

from neurosym.data.features.manifest import (
    MANIFEST,
    Manifest,
    StoredType,
    provenance_line,
    read_manifest,
)
from neurosym.data.features.source import Entry, Source
from neurosym.data.features.tokens import Layout, stored_tokens
from neurosym.data.features.writer import StoreWriter
from neurosym.support.errors import NeurosymError, RecordError, located, plural
from neurosym.support.locking import locked
from neurosym.support.progress import progress_bar
from neurosym.support.writing import DRAFTS, require_vacant

logger = logging.getLogger(__name__)


def build_store(
    source: Source, out: Path, *, dtype: StoredType = "float32", regions: int | None = None
) -> None:
    """Make the store ``out``, keeping the first ``regions`` of each image."""
    with locked(out, refusal="another process is writing this store"):
        if not (resuming := (out / MANIFEST).exists()):
            require_vacant(out, but=[f".{MANIFEST}{DRAFTS}"])
        first = _first_entry(source)
        layout = Layout.of(first)
        if layout.grid and regions is not None:
            raise NeurosymError(f"--regions does not apply to {layout}", at=source.path)
        manifest = Manifest(
            finished=False,
            provenance=provenance_line({**source.facts, **layout.facts()}),
            dtype=dtype,
            features=layout.width,
            grid=layout.grid,
            regions=regions,
            source=source.digest(0),
            images=0,
            tokens=0,
            index_bytes=0,
        )
        if resuming:
            manifest = _same_store(out, manifest, source)
            if manifest.finished:
                logger.info(f"{out} is already finished")
                return
            logger.info(f"going on after {plural(manifest.images, 'image')}")
        with located(first.place):
            tokens = len(stored_tokens(first, layout, regions, manifest.stored_type))
        size = source.estimate_tokens(tokens, regions) * manifest.token_bytes
        logger.info(f"the store will take about {decimal(size)}: {layout}, as {dtype}")
        with StoreWriter(out, manifest, source) as writer:
            try:
                _require_room(out, size, manifest)
                _copy(source, layout, writer)
            except NeurosymError as error:
                # Mending a file of many images makes it another source, which could not go on.
                hopeless = isinstance(error, RecordError) and not source.file_per_image
                if hopeless or not (resuming or writer.manifest.images):
                    writer.discard()
                elif isinstance(error, RecordError):
                    writer.save()
                raise
        logger.info(f"wrote {plural(writer.manifest.images, 'image')} to {out}")


def _first_entry(source: Source) -> Entry:
    for entry in source.entries(0):
        if entry.features.size:
            return entry
    raise NeurosymError("it holds no features", at=source.path)


def _same_store(out: Path, wanted: Manifest, source: Source) -> Manifest:
    """The manifest in ``out``, if this very command could have written it."""
    found = read_manifest(out)
    if found.provenance != wanted.provenance:
        difference = f"of other features ({found.provenance}), not ({wanted.provenance})"
    elif found.source != source.digest(None if found.finished else found.images):
        difference = f"from another source, or {source.path} has changed since"
    elif found.dtype != wanted.dtype:
        difference = f"made with{'' if found.dtype == 'float16' else 'out'} --fp16"
    elif found.regions != wanted.regions:
        difference = f"made with --regions {found.regions}" if found.regions else "of all regions"
    else:
        return found
    state = "a finished" if found.finished else "an unfinished"
    cause = f"already exists, as {state} store {difference}; delete it, or choose another --out"
    raise NeurosymError(cause, at=out)


def _require_room(out: Path, size: int, manifest: Manifest) -> None:
    needed, free = size - manifest.tokens * manifest.token_bytes, shutil.disk_usage(out).free
    if needed > free:
        hint = "; --fp16 halves the store" if manifest.dtype == "float32" else ""
        cause = f"it needs about {decimal(needed)}, but its disk has {decimal(free)} free{hint}"
        raise NeurosymError(cause, at=out)


def _copy(source: Source, layout: Layout, writer: StoreWriter) -> None:
    start = writer.manifest
    with progress_bar() as bar:
        task = bar.add_task("storing", total=source.count, completed=start.images)
        for entry in source.entries(start.images):
            with located(entry.place):
                tokens = stored_tokens(entry, layout, start.regions, start.stored_type)
                writer.append(entry.id, tokens)
            bar.advance(task)
    writer.save(finished=True)
