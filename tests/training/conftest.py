import pytest
import torch


@pytest.fixture
def hardware(monkeypatch):
    """Says that this is an x86 CPU, and whether it has the half precisions."""

    def has(halves):
        abilities = {"avx2": True, "avx512_bf16": halves, "avx512_fp16": halves}
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: abilities)

    return has
