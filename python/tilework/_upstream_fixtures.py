"""The fixtures and markers that tt-metal's tests and demos assume. A project's own of the same names come first."""

import ast
import contextlib
import gc
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ttnn import MeshDevice

Params = dict[str, Any]
Meshes = Iterator["MeshDevice"]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "use_module_device(device_params): the module's tests share one `device`")
    config.addinivalue_line("markers", "requires_grid_size(size): skip unless there are (x, y), or so many, cores")


@contextlib.contextmanager
def _opened(request: pytest.FixtureRequest, params: Params, shape: tuple[int, ...] | None, **where: Any) -> Meshes:
    """The fabric that the parameters name is set for as long as the mesh is open."""
    import ttnn

    mesh_shape = None if shape is None else ttnn.MeshShape(*shape)
    chips = ttnn.get_num_devices() if mesh_shape is None else mesh_shape.mesh_size()
    if os.environ.get("TILEWORK_BOARD") and chips > ttnn.get_num_devices():
        pytest.skip(f"{mesh_shape} needs more chips than TILEWORK_BOARD has")
    arguments = dict(params)
    dispatch = arguments.pop("dispatch_core_type", None), arguments.pop("dispatch_core_axis", None)
    arguments.setdefault("dispatch_core_config", ttnn.DispatchCoreConfig(*dispatch))
    for of_real_links in ("reliability_mode", "fabric_tensix_config", "fabric_manager", "fabric_router_config"):
        arguments.pop(of_real_links, None)
    fabric = arguments.pop("fabric_config", None)
    with contextlib.ExitStack() as stack:
        if fabric:
            # Upstream's models pass True, and leave the choice to their conftest.py.
            usual = ttnn.FabricConfig.FABRIC_1D_RING if chips == 32 else ttnn.FabricConfig.FABRIC_1D
            ttnn.set_fabric_config(usual if fabric is True else fabric)
            stack.callback(ttnn.set_fabric_config, ttnn.FabricConfig.DISABLED)
        mesh = stack.enter_context(ttnn.create_mesh_device(mesh_shape, **where, **arguments))
        _skip_if_too_small(request, mesh)
        yield mesh


def _skip_if_too_small(request: pytest.FixtureRequest, mesh: "MeshDevice") -> None:
    grid = mesh.core_grid
    for marker in request.node.iter_markers("requires_grid_size"):
        (least,) = marker.args
        if (grid.x < least[0] or grid.y < least[1]) if isinstance(least, tuple) else grid.num_cores < least:
            pytest.skip(f"needs {least} cores, but the chip has {grid.x}x{grid.y}")


@contextlib.contextmanager
def _default_chip(request: pytest.FixtureRequest, params: Params) -> Meshes:
    import ttnn

    before = ttnn.GetDefaultDevice()
    with _opened(request, params, (1, 1), physical_device_ids=[request.config.getoption("device_id", 0)]) as chip:
        ttnn.SetDefaultDevice(chip)
        yield chip
        ttnn.SetDefaultDevice(before)


@pytest.fixture
def device_params(request: pytest.FixtureRequest) -> Params:
    """Arguments for opening the device. Parametrize it with `indirect=True`."""
    return dict(getattr(request, "param", None) or {})


@pytest.fixture(scope="module")
def _module_device(request: pytest.FixtureRequest) -> Meshes:
    marker = request.node.get_closest_marker("use_module_device")
    given = {} if marker is None else marker.args[0] if marker.args else marker.kwargs.get("device_params", {})
    with _default_chip(request, given) as chip:
        yield chip


@pytest.fixture
def device(request: pytest.FixtureRequest, device_params: Params) -> Meshes:
    """One chip, closed after the test or, under `use_module_device`, after the module."""
    if request.node.get_closest_marker("use_module_device") is None:
        with _default_chip(request, device_params) as chip:
            yield chip
    elif device_params:
        raise ValueError("use_module_device cannot go with device_params, since the module has one device")
    else:
        _skip_if_too_small(request, chip := request.getfixturevalue("_module_device"))
        yield chip


@pytest.fixture
def mesh_device(request: pytest.FixtureRequest, device_params: Params) -> Meshes:
    """The board's chips in a row, or with `indirect=True` a mesh of `(rows, cols)` or a row of some chips."""
    import ttnn

    asked = getattr(request, "param", None) or ttnn.get_num_devices()
    with _opened(request, device_params, (1, asked) if isinstance(asked, int) else asked) as mesh:
        yield mesh


@pytest.fixture(scope="module")
def ttnn_mesh_device(request: pytest.FixtureRequest) -> Meshes:
    """With `indirect=True`: a shape, or the device's parameters with a `mesh_shape`."""
    import ttnn

    params = dict(request.param) if isinstance(request.param, dict) else {"mesh_shape": request.param}
    rows, cols = params.pop("mesh_shape")
    if rows * cols > 1 and not params.get("fabric_config"):
        params["fabric_config"] = ttnn.FabricConfig.FABRIC_1D_RING if ttnn.get_num_devices() >= 8 else True
    with _opened(request, params, (rows, cols)) as mesh:
        yield mesh


@pytest.fixture
def pcie_mesh_device(request: pytest.FixtureRequest, device_params: Params) -> Meshes:
    """A row of the four chips of a T3000 that the host reaches directly."""
    import ttnn

    if min(getattr(request, "param", 4), ttnn.get_num_pcie_devices()) != 4:
        pytest.skip("needs four chips on PCIe")
    with _opened(request, device_params, (1, 4), physical_device_ids=ttnn.get_pcie_device_ids()[:4]) as mesh:
        yield mesh


@pytest.fixture
def bh_1d_mesh_device(request: pytest.FixtureRequest, silicon_arch_blackhole: bool, device_params: Params) -> Meshes:
    """A Blackhole board's chips in a column."""
    import ttnn

    with _opened(request, device_params, (ttnn.get_num_devices(), 1)) as mesh:
        yield mesh


@pytest.fixture
def bh_2d_mesh_device(request: pytest.FixtureRequest, silicon_arch_blackhole: bool, device_params: Params) -> Meshes:
    """A Blackhole board's chips in at most four rows."""
    import ttnn

    rows = min(ttnn.get_num_devices(), 4)
    with _opened(request, device_params, (rows, ttnn.get_num_devices() // rows)) as mesh:
        yield mesh


@pytest.fixture(scope="session")
def silicon_arch_name() -> str:
    import ttnn

    return ttnn.get_arch_name()


def _only_on(arch: str) -> Any:
    @pytest.fixture(scope="session", name=f"silicon_arch_{arch}")
    def is_that(silicon_arch_name: str) -> bool:
        return silicon_arch_name == arch or pytest.skip(f"needs a {arch}")

    return is_that


_on_grayskull, _on_wormhole, _on_blackhole = map(_only_on, ("grayskull", "wormhole_b0", "blackhole"))


def _cluster() -> str:
    import ttnn

    return str(ttnn.cluster.get_cluster_type().name)


@pytest.fixture
def galaxy_type() -> str | None:
    return {"GALAXY": "6U", "TG": "4U"}.get(_cluster())


@pytest.fixture
def is_single_card_n300() -> bool:
    return _cluster() == "N300"


@pytest.fixture
def ensure_devices_tg() -> None:
    assert _cluster() in ("GALAXY", "TG"), "needs TILEWORK_BOARD=galaxy"


@pytest.fixture
def reset_seeds() -> None:
    """With upstream's seed, so that tests draw what they were tuned on."""
    import numpy
    import torch

    for seed in (torch.manual_seed, numpy.random.seed, random.seed):
        seed(213919)


@pytest.fixture
def function_level_defaults(reset_seeds: None) -> None:
    """Upstream's other name for `reset_seeds`."""


@pytest.fixture
def ensure_gc() -> None:
    gc.collect()


@pytest.fixture
def is_ci_env() -> bool:
    return os.environ.get("CI") == "true"


@pytest.fixture(scope="session")
def is_ci_v2_env() -> bool:
    return "TT_GH_CI_INFRA" in os.environ


@pytest.fixture(scope="session")
def model_location_generator() -> Callable[..., Any]:
    """A model's own name, as outside Tenstorrent's machines."""
    return lambda model_version, *args, **kwargs: model_version


@pytest.fixture(scope="session")
def get_tt_cache_path() -> Callable[..., Path]:
    def folder_for(model_version: str, model_subdir: str = "", default_dir: str = "") -> Path:
        folder = Path(default_dir, "tt_dnn-models/tt", model_subdir, model_version)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    return folder_for


@pytest.fixture
def tracy_profile() -> Iterator[None]:
    from tracy import Profiler

    Profiler().enable()
    yield
    Profiler().disable()


@pytest.fixture
def imagenet_label_dict() -> Any:
    return ast.literal_eval(Path("models/sample_data/imagenet_class_labels.txt").read_text())


def _sample_picture(name: str, file: str, prepare: Callable[[Any], Any] = lambda picture: picture) -> Any:
    @pytest.fixture(name=name)
    def picture() -> Any:
        from PIL import Image

        return prepare(Image.open(Path("models/sample_data", file)))

    return picture


def _as_batch(picture: Any) -> Any:
    import numpy
    import torch

    return torch.tensor(numpy.array(picture.resize((224, 224)))).permute(2, 0, 1)[None] / 255


_imagenet = _sample_picture("imagenet_sample_input", "ILSVRC2012_val_00048736.JPEG", _as_batch)
_mnist = _sample_picture("mnist_sample_input", "torchvision_mnist_digit_7.jpg")
_handwriting = _sample_picture("iam_ocr_sample_input", "iam_ocr_image.jpg")
_cat = _sample_picture("hf_cat_image_sample_input", "huggingface_cat_image.jpg")


def _from_options(name: str, **defaults: Any) -> Any:
    """A fixture that is the value of an option, or a tuple of several."""

    @pytest.fixture(name=name)
    def values(request: pytest.FixtureRequest) -> Any:
        found = tuple(request.config.getoption(option, None) or usual for option, usual in defaults.items())
        return found if len(found) > 1 else found[0]

    return values


_input_path = _from_options("input_path", input_path="")
_debug_mode = _from_options("debug_mode", debug_mode=False)
_iterations = _from_options("loop_iter_num", loop_iter_num=10)
_prompts = _from_options("evaluation_range", start_from=0, num_prompts=5000)


@pytest.fixture
def grid_size(request: pytest.FixtureRequest) -> tuple[int, ...] | None:
    given = request.config.getoption("grid_size", None)
    return tuple(map(int, given.split("x"))) if given else None
