"""Users' kernels on several chips: where packets go, sockets, and what is refused or reported."""

import contextlib

import pytest
import torch
from support.kernels import findings_of, marked, program_of, write_kernel

import ttnn

CORE = ttnn.CoreCoord(0, 0)
HEADERS = '#include "tt_metal/fabric/hw/inc/linear/api.h"\n#include "api/socket_api.h"\n'
HEADERS += "using namespace tt::tt_fabric::linear::experimental;\n"

# The sender has `link`, a `header`, and its input's first two tiles at `tile`. `count` is a global semaphore.
SENDER = """
    const uint32_t tile = get_write_ptr(0);
    const uint64_t count = get_noc_addr(get_common_arg_val<uint32_t>(2));
    noc_async_read_page(0, in, tile);
    noc_async_read_page(1, in, tile + 2048);
    noc_async_read_barrier();
    size_t arg = 0;
    auto link = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(arg);
    auto* header = PacketHeaderPool::allocate_header();
    const auto send = [&](uint32_t bytes) {
        link.wait_for_empty_write_slot();
        link.send_payload_without_header_non_blocking_from_address(tile, bytes);
        link.send_payload_flush_blocking_from_address((uint32_t)header, sizeof(PACKET_HEADER_TYPE));
    };
    link.open();
"""
WRITE = "header->to_noc_fused_unicast_write_atomic_inc({out.get_noc_addr(0), count, 1}, 2048); send(2048);"
WAIT = "noc_semaphore_wait(WORDS(get_common_arg_val<uint32_t>(2)), 1);"


@contextlib.contextmanager
def opened(rows, cols, fabric="FABRIC_1D"):
    ttnn.set_fabric_config(getattr(ttnn.FabricConfig, fabric))
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(rows, cols))
    try:
        yield mesh
    finally:
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)
        ttnn.close_mesh_device(mesh)


class Run:
    """Each chip has an input of its own and an output of zeros, and may get a kernel."""

    def __init__(self, mesh, folder, pages=2, faulty=False):
        self.mesh, self.folder, self.faulty = mesh, folder, faulty
        self.values = torch.rand(mesh.get_num_devices(), pages * 32, 32).bfloat16()
        self.tensors = [
            ttnn.from_torch(one, layout=ttnn.TILE_LAYOUT, device=mesh, mesh_mapper=ttnn.ShardTensorToMesh(mesh, 0))
            for one in (self.values, torch.zeros_like(self.values))
        ]
        self.count = ttnn.create_global_semaphore(mesh, ttnn.CoreRangeSet([ttnn.CoreRange(CORE, CORE)]), 0)
        self.programs = ttnn.MeshProgramDescriptor()

    def at(self, chip):
        return ttnn.MeshCoordinate(*divmod(chip, self.mesh.shape[1]))

    def node(self, chip):
        return self.mesh.get_fabric_node_id(self.at(chip))

    def add(self, chip, body, toward=None, more=()):
        folder = self.folder / f"chip{chip}"
        folder.mkdir(exist_ok=True)
        arguments = [*self.tensors, ttnn.get_global_semaphore_address(self.count), *more]
        program = program_of(folder, arguments, self.faulty, reader=body)
        path = write_kernel(folder, "reader", body, self.faulty)
        path.write_text(HEADERS + path.read_text())
        if toward is not None:
            toward = self.node(toward) if isinstance(toward, int) else toward
            connection = ttnn.setup_fabric_connection(self.node(chip), toward, 0, program, CORE)
            program.kernels[0].runtime_args[0][0] = connection
        self.programs[ttnn.MeshCoordinateRange(self.at(chip), self.at(chip))] = program
        return program

    def launch(self):
        ttnn.generic_op(self.tensors, self.programs)
        self.programs = ttnn.MeshProgramDescriptor()

    def outputs(self):
        return ttnn.to_torch(self.tensors[1], mesh_composer=ttnn.ConcatMeshToTensor(self.mesh, 0))


@pytest.mark.parametrize(
    ("fabric", "sender", "toward", "route", "receivers"),
    [
        ("FABRIC_1D", 0, 1, "header->to_chip_unicast(3)", [3]),
        ("FABRIC_1D", 6, 5, "fabric_set_unicast_route<false>(header, 2)", [4]),
        ("FABRIC_1D", 4, 5, "fabric_set_unicast_route(header, 6)", [6]),
        ("FABRIC_1D", 1, 5, "header->to_chip_multicast({1, 2})", [5, 9]),
        ("FABRIC_1D", 3, 2, "header->to_chip_multicast({2, 2})", [0, 1]),
        ("FABRIC_1D", 0, 1, "fabric_set_sparse_multicast_route(header, 0b101)", [1, 3]),
        ("FABRIC_1D_RING", 1, 0, "header->to_chip_multicast({2, 2})", [2, 3]),
        ("FABRIC_2D", 0, 11, "fabric_set_unicast_route(header, 11, 0)", [11]),
        ("FABRIC_2D", 1, 2, "fabric_set_mcast_route(header, 2, 0, 2, 0, 0, 0)", [2, 3]),
        ("FABRIC_2D", 9, 5, "fabric_set_mcast_route(header, 5, 0, 1, 1, 2, 0)", [0, 1, 2, 4, 5, 6]),
        ("FABRIC_2D_TORUS_XY", 0, 11, "fabric_set_unicast_route(header, 11, 0)", [11]),
    ],
)
@pytest.mark.parametrize("is_checked", [False, True])
def test_a_packet_reaches_the_chips_of_its_route_and_no_others(
    tmp_path, fabric, sender, toward, route, receivers, is_checked
):
    def work():
        with opened(3, 4, fabric) as mesh:
            run = Run(mesh, tmp_path)
            run.add(sender, f"{SENDER} {route}; {WRITE} link.close();", toward)
            for chip in receivers:
                run.add(chip, WAIT)
            run.launch()
            expected = torch.zeros_like(run.values)
            expected[receivers, :32] = run.values[sender, :32]
            assert torch.equal(run.outputs(), expected)

    assert (findings_of(work) if is_checked else work() or []) == []


PAGES = "NocUnicastScatterCommandHeader({out.get_noc_addr(1), out.get_noc_addr(0)}, {2048})"
COUNT = "fabric_unicast_noc_unicast_atomic_inc(&link, PacketHeaderPool::allocate_header(), {count, 1}, 1);"


@pytest.mark.parametrize(
    "sends",
    [
        f"fabric_unicast_noc_scatter_write(&link, header, tile, 4096, {PAGES}, 1); {COUNT}",
        "fabric_multicast_noc_fused_scatter_write_atomic_inc(&link, header, tile, 4096, "
        "{{out.get_noc_addr(1), out.get_noc_addr(0)}, count, {2048}, 1}, 1, 1);",
        """fabric_unicast_noc_unicast_write_set_state<UnicastWriteUpdateMask::PayloadSize>(header, 1, nullptr, 2048);
        for (uint32_t i = 0; i < 2; ++i) {
            fabric_unicast_noc_unicast_write_with_state<UnicastWriteUpdateMask::DstAddr>(
                &link, header, tile + i * 2048, NocUnicastCommandHeader{out.get_noc_addr(1 - i)});
            noc_async_writes_flushed();
        }
        fabric_unicast_noc_unicast_inline_write(&link, header, {count, 1}, 1);""",
    ],
)
def test_each_command_moves_the_two_tiles(tmp_path, sends):
    def work():
        with opened(1, 2) as mesh:
            run = Run(mesh, tmp_path)
            run.add(0, f"{SENDER} {sends} link.close();", 1)
            run.add(1, WAIT)
            run.launch()
            assert torch.equal(run.outputs()[1], run.values[0].roll(32, 0))

    assert findings_of(work) == []


@pytest.mark.parametrize("fabric", ["FABRIC_1D", "FABRIC_2D"])
def test_a_manager_sends_both_ways_at_once(tmp_path, fabric):
    body = """
        noc_async_read_page(0, in, get_write_ptr(0));
        noc_async_read_barrier();
        size_t arg = 0;
        RoutingPlaneConnectionManager manager;
        open_connections(manager, 2, arg);
        uint8_t first[]{1, 1}, range[]{1, 2};
        const uint64_t count = get_noc_addr(get_common_arg_val<uint32_t>(2));
        fabric_multicast_noc_fused_unicast_with_atomic_inc(
            manager, PacketHeaderPool::allocate_header_n(2), get_write_ptr(0), 2048, {out.get_noc_addr(0), count, 1},
            first, range);
        close_connections(manager);"""

    def work():
        with opened(1, 4, fabric) as mesh:
            run = Run(mesh, tmp_path, pages=1)
            program = run.add(1, body)
            arguments = ttnn.setup_routing_plane_connection(
                run.node(1), [run.node(0), run.node(2)], [], program, 0, CORE
            )
            program.kernels[0].runtime_args[0][0] = arguments
            assert [one.id for one in program.semaphores] == list(range(6))
            for chip in (0, 2, 3):
                run.add(chip, WAIT)
            run.launch()
            assert torch.equal(run.outputs()[[0, 2, 3]], run.values[[1, 1, 1]])

    assert findings_of(work) == []


def test_the_mesh_calls_keep_a_route_in_the_header(tmp_path):
    body = """
        namespace api = tt::tt_fabric::mesh::experimental;
        api::fabric_multicast_noc_unicast_write_set_state<UnicastWriteUpdateMask::PayloadSize>(
            header, 1, 0, api::MeshMcastRange{2, 0, 0, 0}, nullptr, 2048);
        api::fabric_multicast_noc_unicast_write_with_state<UnicastWriteUpdateMask::DstAddr>(
            &link, header, tile, NocUnicastCommandHeader{out.get_noc_addr(0)});
        for (uint8_t chip : {1, 2}) {
            api::fabric_unicast_noc_unicast_atomic_inc(&link, PacketHeaderPool::allocate_header(), chip, 0, {count, 1});
        }
        link.close();"""
    with opened(1, 4, "FABRIC_2D") as mesh:
        run = Run(mesh, tmp_path)
        run.add(0, SENDER + body, 1)
        for chip in (1, 2):
            run.add(chip, WAIT)
        run.launch()
        expected = torch.zeros_like(run.values)
        expected[[1, 2], :32] = run.values[0, :32]
        assert torch.equal(run.outputs(), expected)


def test_a_chip_waits_for_a_later_launch_on_another(tmp_path):
    def work():
        with opened(1, 2) as mesh:
            run = Run(mesh, tmp_path)
            run.add(1, WAIT)
            run.launch()
            run.add(0, f"{SENDER} header->to_chip_unicast(1); {WRITE} link.close();", 1)
            run.launch()
            assert torch.equal(run.outputs()[1, :32], run.values[0, :32])

    assert findings_of(work) == []


def test_a_stall_names_the_waits_on_every_chip_and_leaves_the_mesh_usable(tmp_path):
    with opened(1, 2) as mesh:
        run = Run(mesh, tmp_path)
        run.add(0, WAIT)
        run.add(1, "cb_wait_front(0, 1);")
        with pytest.raises(RuntimeError, match=r"(?s)deadlock.*of chip 0 waits.*to be 1.*of chip 1 waits"):
            run.launch()
        assert not run.outputs().any()


@pytest.mark.parametrize(
    ("sends", "says"),
    [
        (f"header->to_chip_unicast(2); {WRITE}", "past the edge of the mesh"),
        (f"header->to_chip_unicast(0); {WRITE}", "no route"),
        (f"link.close(); header->to_chip_unicast(1); {WRITE}", "not open"),
        ("link.open();", "twice"),
        ("header->to_chip_unicast(1)->to_noc_unicast_write({out.get_noc_addr(0)}, 2048); send(1024);", "1024 B were"),
        ("send(8192);", "at most 4352"),
        ("PacketHeaderPool::allocate_header(8);", "exhausted"),
    ],
)
def test_a_packet_that_cannot_be_sent_is_an_error(tmp_path, sends, says):
    with opened(1, 2) as mesh:
        run = Run(mesh, tmp_path)
        run.add(0, f"{SENDER} {sends}", 1)
        with pytest.raises(RuntimeError, match=rf"reader_twin.cpp:\d+: .*{says}"):
            run.launch()


@pytest.mark.parametrize(
    ("fabric", "toward", "link", "says"),
    [
        ("DISABLED", 1, 0, "un-initialized fabric"),
        ("FABRIC_1D", 0, 0, "different src and dst"),
        ("FABRIC_1D", 3, 0, "forwarding direction"),
        ("FABRIC_1D", 1, 4, "link index 4"),
    ],
)
def test_a_connection_that_a_card_lacks_is_refused(tmp_path, fabric, toward, link, says):
    with opened(1, 4, fabric) as mesh:
        run = Run(mesh, tmp_path)
        with pytest.raises(RuntimeError, match=says):
            ttnn.setup_fabric_connection(run.node(0), run.node(toward), link, ttnn.ProgramDescriptor(), CORE)


def test_a_signal_to_a_programs_own_semaphore_may_come_before_it_starts(tmp_path):
    sender = f"""{SENDER}
        fabric_unicast_noc_unicast_atomic_inc(&link, header, {{get_noc_addr(get_semaphore(0)), 1}}, 1);  // wrong, here
        fabric_unicast_noc_unicast_atomic_inc(&link, header, {{count, 1}}, 1);  // right
        link.close();"""
    receiver = f"noc_semaphore_wait(WORDS(get_semaphore(0)), 1);  // wrong\n{WAIT}  // right"

    def work(faulty):
        with opened(1, 2) as mesh:
            run = Run(mesh, tmp_path, faulty=faulty)
            run.add(0, sender, 1)
            run.add(1, receiver)
            run.launch()

    assert findings_of(lambda: work(False)) == []
    (finding,) = findings_of(lambda: work(True))
    assert "may not have started" in finding.message
    assert {(finding.file, finding.line)} == marked(tmp_path / "chip0", "here")


SOCKET_LINK = """
    size_t arg = 0;
    auto link = WorkerToFabricEdmSender::build_from_args<ProgrammableCoreType::TENSIX>(arg);
    auto* header = PacketHeaderPool::allocate_header();
    link.open();
"""
SOCKET_SENDER = """
    auto socket = create_sender_socket_interface(get_common_arg_val<uint32_t>(3));
    set_sender_socket_page_size(socket, 2048);
    const auto peer = get_downstream_encoding(socket, 0);
    for (uint32_t page = get_common_arg_val<uint32_t>(4), end = page + 4; page < end; ++page) {
        noc_async_read_page(page, in, get_write_ptr(0));
        noc_async_read_barrier();
        socket_reserve_pages(socket, 1);  // right
        fabric_set_unicast_route(header, peer);
        const uint32_t slot = socket.downstream_fifo_addr + socket.write_ptr;
        header->to_noc_unicast_write({get_noc_addr(peer.d2d.downstream_noc_x, peer.d2d.downstream_noc_y, slot)}, 2048);
        link.wait_for_empty_write_slot();
        link.send_payload_without_header_non_blocking_from_address(get_write_ptr(0), 2048);
        link.send_payload_flush_blocking_from_address((uint32_t)header, sizeof(PACKET_HEADER_TYPE));
        socket_push_pages(socket, 1);
        fabric_socket_notify_receiver(socket, link, header);
    }
    socket_barrier(socket);
    update_socket_config(socket);
    link.close();"""
SOCKET_RECEIVER = """
    auto socket = create_receiver_socket_interface(get_common_arg_val<uint32_t>(3));
    set_receiver_socket_page_size(socket, 2048);
    for (uint32_t page = get_common_arg_val<uint32_t>(4), end = page + 4; page < end; ++page) {
        socket_wait_for_pages(socket, 1);
        noc_async_write_page(page, out, socket.read_ptr);
        noc_async_write_barrier();
        socket_pop_pages(socket, 1);
        fabric_socket_notify_sender(socket, link, header);
    }
    update_socket_config(socket);
    link.close();"""


def sockets_of(sender, receiver, fifo_bytes):
    """Each end is a run and its chip."""
    ends = [ttnn.MeshCoreCoord(run.at(chip), CORE) for run, chip in (sender, receiver)]
    config = ttnn.SocketConfig([ttnn.SocketConnection(*ends)], ttnn.SocketMemoryConfig(ttnn.BufferType.L1, fifo_bytes))
    return ttnn.create_socket_pair(sender[0].mesh, receiver[0].mesh, config)


@pytest.mark.parametrize("fabric", ["FABRIC_1D", "FABRIC_2D"])
@pytest.mark.parametrize("fifo_bytes", [2048, 3 * 2048 + 512])
def test_a_socket_streams_through_its_ring_over_two_launches(tmp_path, fabric, fifo_bytes):
    def work(faulty):
        with opened(1, 3, fabric) as mesh:
            run = Run(mesh, tmp_path, pages=8, faulty=faulty)
            sender, receiver = sockets_of((run, 0), (run, 2), fifo_bytes)
            for first in (0, 4):
                run.add(0, SOCKET_LINK + SOCKET_SENDER, 1, [sender.get_config_buffer_address(), first])
                run.add(2, SOCKET_LINK + SOCKET_RECEIVER, 1, [receiver.get_config_buffer_address(), first])
                run.launch()
            assert faulty or torch.equal(run.outputs()[2], run.values[0])

    work(False)
    assert findings_of(lambda: work(False)) == []
    assert "race" in {finding.kind for finding in findings_of(lambda: work(True))}


@pytest.mark.parametrize("receiver_is_first", [False, True])
def test_a_socket_joins_two_submeshes(tmp_path_factory, receiver_is_first):
    def work():
        with opened(2, 2) as mesh:
            rows = mesh.create_submeshes(ttnn.MeshShape(1, 2))
            upper, lower = (Run(row, tmp_path_factory.mktemp("row"), pages=4) for row in rows)
            sender, receiver = sockets_of((upper, 1), (lower, 1), 2048)
            upper.add(1, SOCKET_LINK + SOCKET_SENDER, lower.node(1), [sender.get_config_buffer_address(), 0])
            lower.add(1, SOCKET_LINK + SOCKET_RECEIVER, upper.node(1), [receiver.get_config_buffer_address(), 0])
            for run in (lower, upper) if receiver_is_first else (upper, lower):
                run.launch()
            assert torch.equal(lower.outputs()[1], upper.values[1])

    work()
    assert findings_of(work) == []


def test_a_socket_between_meshes_that_share_a_chip_fails_by_name(tmp_path):
    with opened(1, 2) as mesh, pytest.raises(RuntimeError, match="the two meshes share chip 1"):
        sockets_of((Run(mesh, tmp_path), 0), (Run(mesh.create_submesh(mesh.shape), tmp_path), 1), 2048)


@pytest.mark.parametrize(
    ("shape", "dtype", "packets"),
    [([32, 64], ttnn.bfloat16, [1, 2048]), ([96, 32], ttnn.bfloat16, [2, 2048]), ([64, 32], ttnn.float32, [2, 1024])],
)
def test_the_staging_tensor_of_upstreams_point_to_point_kernels_has_a_row_for_each_packet(
    device, shape, dtype, packets
):
    tensor, chip = ttnn.zeros(shape, dtype, ttnn.TILE_LAYOUT, device), ttnn.MeshCoordinate(0, 0)
    spec_for = ttnn._ttnn.operations.point_to_point.p2p_compute_intermediate_tensor_spec
    assert list(spec_for(tensor, chip, chip, ttnn.Topology.Linear).shape) == packets
