"""Collectives, on each kind of fabric and each shape of mesh."""

from tools.conformance.draw import DEVICE, DRAM, L1, Draw, Json, call, config, make, name, tensor

BOARDS = ("n300", "t3000")
MESHES = {"n300": [(1, 2), (1, 2), (2, 1)], "t3000": [(2, 4), (2, 4), (1, 8)]}


def semaphores(count: int) -> list[Json]:
    cores = make("CoreRangeSet", [make("CoreRange", make("CoreCoord", 0, 0), make("CoreCoord", 7, 6))])
    return [make("create_global_semaphore", DEVICE, cores, 0)] * count


def generate(draw: Draw) -> Json:
    mesh = draw.choice(MESHES[draw.board])
    fabric = "DISABLED" if draw.mistake(0.04) else draw.pick("FABRIC_1D", "FABRIC_1D", "FABRIC_1D_RING", "FABRIC_2D")
    axis = draw.pick(None, *(axis for axis in (0, 1, 1) if mesh[axis] > 1 or draw.mistake(0.05)))
    shape = [draw.pick(1, 1, 8), 1, draw.pick(32, 32, 256, 512, 1), draw.pick(256, 512, 1024, 2048, 96)]
    layout = draw.layout(0.9)
    x = tensor(shape, draw.floats(layout), layout, draw.pick(DRAM, DRAM, L1))
    dim = draw.pick(3, 3, 3, -1, 2, 0)
    options = {
        "cluster_axis": axis,
        "num_links": draw.pick(None, None, 1, 2, 4),
        "topology": draw.maybe(0.4, name(f"Topology.{draw.pick('Linear', 'Ring')}")),
        "memory_config": draw.maybe(0.3, config(draw.pick(DRAM, L1))),
    }
    given, is_short = "multi_device_global_semaphore", draw.mistake(0.08)
    made = draw.pick(
        *[call("all_gather", x, dim, **options)] * 3,
        *[call("reduce_scatter", x, dim, **options)] * 3,
        *[call("all_reduce", x, **options)] * 2,
        call("all_broadcast", x, **options),
        call("mesh_partition", x, dim, cluster_axis=axis),
        call("experimental.all_gather_async", x, dim=dim, **{given: semaphores(2 - is_short)}, **options),
        call("experimental.reduce_scatter_minimal_async", x, dim=dim, **{given: semaphores(3 - is_short)}, **options),
    )
    return made | {"mesh": list(mesh), "fabric": fabric}
