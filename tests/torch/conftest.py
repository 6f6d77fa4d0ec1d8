import pytest


@pytest.fixture
def torch(library):
    module = library("torch")
    module.manual_seed(0)
    return module


@pytest.fixture
def ik(torch, library):
    return library("ioukit.torch")


@pytest.fixture(params=["cpu", "cuda"])
def device(request, torch):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param
