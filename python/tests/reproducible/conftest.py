import pytest
from kinds import kind_named


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    kind_named(f"torch-{request.param}")  # It skips without the device.
    return request.param
