"""No two files import each other, by any path, inside a function or for typing either."""

import grimp
import networkx as nx


def cycles(package):
    imports = grimp.build_graph(package, cache_dir=None)
    graph = nx.DiGraph(
        (module, imported)
        for module in imports.modules
        for imported in imports.find_modules_directly_imported_by(module)
    )
    return [sorted(each) for each in nx.strongly_connected_components(graph) if len(each) > 1]


def test_the_package_has_no_import_cycle():
    assert cycles("neurosym") == []


def test_imports_in_functions_and_for_typing_count(tmp_path, monkeypatch):
    (package := tmp_path / "looped").mkdir()
    (package / "__init__.py").touch()
    (package / "a.py").write_text("def later():\n    import looped.b\n")
    (package / "b.py").write_text("if TYPE_CHECKING:\n    from looped.c import C\n")
    (package / "c.py").write_text("from . import a\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert cycles("looped") == [["looped.a", "looped.b", "looped.c"]]
