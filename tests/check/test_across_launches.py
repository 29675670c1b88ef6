"""Hazards between queues, the host, chips and calls. Each program runs as it is and with its fault."""

import sys
from pathlib import Path

import pytest
import torch
from support import run
from support.kernels import READER, WRITER, empty_tiles, findings_of, program_of, tiles

import ttnn

TILEWORK = str(Path(sys.executable).with_name("tilework"))


def caught(program, kind, says):
    """The one finding's line ends in `# here`, and its first note's in `# also`, unless that is the same line."""
    assert findings_of(lambda: program(False)) == []
    (finding,) = findings_of(lambda: program(True))
    assert finding.kind == kind
    assert says in finding.message
    assert finding.text.endswith("# here")
    assert finding.related[0].text.endswith("# also") or finding.related[0].line == finding.line
    assert finding.fix
    return finding


def ones(device=None, value=1.0, **more):
    return ttnn.from_torch(torch.full((64, 64), value), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device, **more)


@pytest.fixture
def two_queues():
    device = ttnn.open_device(device_id=0, num_command_queues=2)
    yield device
    ttnn.close_device(device)


@pytest.fixture
def pair():
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
    yield mesh
    ttnn.close_mesh_device(mesh)
    ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


def order(device, before, after):
    ttnn.wait_for_event(after, ttnn.record_event(device, before))


class TestQueues:
    def test_an_op_reads_what_the_other_queue_writes(self, two_queues):
        def program(faulty):
            x = ttnn.allocate_tensor_on_device(ones().spec, two_queues)
            ttnn.copy_host_to_device_tensor(ones(), x, cq_id=1)  # also
            if not faulty:
                order(two_queues, 1, 0)
            ttnn.neg(x)  # here
            ttnn.synchronize_device(two_queues)

        caught(program, "race", "neg on queue 0 reads the [64, 64] tensor")

    def test_an_input_is_refilled_while_a_trace_may_still_read_it(self, two_queues):
        def program(faulty):
            x = ones(two_queues)
            ttnn.neg(x)
            trace = ttnn.begin_trace_capture(two_queues, cq_id=0)
            _y = ttnn.neg(x)
            ttnn.end_trace_capture(two_queues, trace, cq_id=0)
            ttnn.synchronize_device(two_queues)
            early = ttnn.record_event(two_queues, 0)
            ttnn.execute_trace(two_queues, trace, cq_id=0, blocking=False)  # also
            ttnn.wait_for_event(1, early if faulty else ttnn.record_event(two_queues, 0))
            ttnn.copy_host_to_device_tensor(ones(), x, cq_id=1)  # here
            ttnn.synchronize_device(two_queues)

        assert "_y = " in caught(program, "race", "with a read on queue 0").related[1].text

    def test_a_freed_tensors_memory_is_taken_on_the_other_queue(self, two_queues):
        def program(faulty):
            x = ones(two_queues)
            ttnn.synchronize_device(two_queues)
            y = ttnn.neg(x)  # also
            ttnn.deallocate(x)
            if not faulty:
                ttnn.to_torch(y)
            ttnn.to_device(ones(), two_queues, cq_id=1)  # here
            ttnn.synchronize_device(two_queues)

        assert "had the same memory" in caught(program, "race", "queue 1").related[0].message

    def test_users_kernels_race_only_on_the_pages_that_they_share(self, two_queues, tmp_path, tmp_path_factory):
        def program(faulty):
            tensors = [tiles(two_queues, 4), empty_tiles(two_queues, 8)]
            ttnn.synchronize_device(two_queues)
            shifted = WRITER.replace("(i, out", f"(i + {3 if faulty else 4}, out")
            ttnn.generic_op(tensors, program_of(tmp_path, tensors, reader=READER, writer=WRITER))  # also
            second = program_of(tmp_path_factory.mktemp("second"), tensors, reader=READER, writer=shifted)
            ttnn.generic_op(tensors, second, cq_id=1)  # here
            ttnn.synchronize_device(two_queues)

        caught(program, "race", "the launch of")

    @pytest.mark.parametrize("use", [ttnn.to_torch, lambda x: x.to(ttnn.ROW_MAJOR_LAYOUT), str])
    def test_the_host_uses_a_non_blocking_read_too_early(self, device, use):
        def program(faulty):
            y = ttnn.neg(ones(device)).cpu(blocking=False)  # also
            if not faulty:
                ttnn.event_synchronize(ttnn.record_event(device, 0))
            use(y)

        assert findings_of(lambda: program(False)) == []
        (finding,) = findings_of(lambda: program(True))
        assert "non-blocking read" in finding.message
        assert finding.related[0].text.endswith("# also")

    def test_an_event_from_before_a_read_does_not_cover_it(self, device):
        def program(faulty):
            x, host = ones(device), ones(value=0.0)
            early = ttnn.record_event(device, 0)
            ttnn.copy_device_to_host_tensor(x, host, blocking=False)  # also
            ttnn.event_synchronize(early if faulty else ttnn.record_event(device, 0))
            assert ttnn.to_torch(host).all()  # here

        caught(program, "race", "non-blocking read")

    PIPELINE = """
import sys, numpy, ttnn
device = ttnn.open_device(device_id=0, num_command_queues=2)
x = ttnn.zeros([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
results = []
for step in range(1, 4):
    ttnn.wait_for_event(1, ttnn.record_event(device, 0))
    ttnn.copy_host_to_device_tensor(ttnn.full([32, 32], step, ttnn.bfloat16, ttnn.TILE_LAYOUT), x, cq_id=1)
    if sys.argv[1] == "twin":
        ttnn.wait_for_event(0, ttnn.record_event(device, 1))
    results.append(ttnn.neg(ttnn.neg(x)))
print([int(one.to_numpy().max()) for one in results])
ttnn.close_device(device)
"""

    def test_several_runs_really_reorder_the_queues(self, tmp_path):
        (tmp_path / "pipeline.py").write_text(self.PIPELINE)
        command = [TILEWORK, "check", "--runs", "3", "--", sys.executable, tmp_path / "pipeline.py"]
        twin = run(*command, "twin")
        assert (twin.stdout, twin.stderr) == ("[1, 2, 3]\n" * 3, "tilework: no findings\n")
        assert run(*command, "faulty", check=False).stdout == "[1, 2, 3]\n[0, 0, 0]\n[1, 2, 3]\n"

    @pytest.mark.parametrize(
        ("fault", "says"),
        [
            ("changes", "its source is changed"),
            ("forwards", "what it reads is used"),
            ("never-waits", "never waits"),
            ("bypasses", "the host's ReadFromBuffer reads"),
        ],
    )
    def test_a_cpp_program_touches_a_transfers_memory_too_early(self, early_host, fault, says):
        findings = run(TILEWORK, "check", "--", early_host, fault, check=False).stderr
        assert findings.count("error: race") == 1
        assert says in findings
        assert findings.count("early_host.cpp:") >= 2

    def test_a_cpp_program_that_waits_is_silent_and_right(self, early_host):
        result = run(TILEWORK, "check", "--", early_host, "twin")
        assert (result.stdout, result.stderr) == ("7 7\n", "tilework: no findings\n")


@pytest.fixture(scope="module")
def early_host(tmp_path_factory):
    program = tmp_path_factory.mktemp("early") / "early_host"
    run(TILEWORK, "c++", Path(__file__).with_name("programs") / "early_host.cpp", "-o", program)
    return program


class TestCollectives:
    @staticmethod
    def semaphores(mesh):
        cores = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (0, 0))])
        return [ttnn.create_global_semaphore(mesh, cores, 0) for _ in range(2)]

    @pytest.mark.parametrize("remedy", ["barrier", "two sets", "synchronize"])
    def test_two_gathers_in_a_row_share_their_semaphores(self, pair, remedy):
        def program(faulty):
            x, sets = ones(pair), [self.semaphores(pair) for _ in range(3)]
            kept = []
            for step in range(3):
                ready = sets[step % 2 if remedy == "two sets" and not faulty else 0]
                more = {"barrier_semaphore": sets[2][0]} if remedy == "barrier" and not faulty else {}
                kept.append(ttnn.experimental.all_gather_async(x, 1, ready, **more))  # here
                if remedy == "synchronize" and not faulty:
                    ttnn.synchronize_device(pair)
            ttnn.synchronize_device(pair)

        caught(program, "race", "has a semaphore of the collective before it")

    def test_a_gathers_output_is_still_in_use_on_a_slow_chip(self, pair):
        def program(faulty):
            x, sets = ones(pair), [self.semaphores(pair) for _ in range(2)]
            outputs = [ttnn.zeros([64, 128], ttnn.bfloat16, ttnn.TILE_LAYOUT, pair) for _ in range(2)]
            for step in range(4):
                output = outputs[0 if faulty else step % 2]
                ttnn.experimental.all_gather_async(x, output, 1, sets[step % 2])  # here
                ttnn.neg(output)  # also
            ttnn.synchronize_device(pair)

        caught(program, "race", "may still be using that memory")


@pytest.mark.parametrize("other", ["parent", "sibling"])
def test_meshes_that_share_a_chip_overwrite_each_others_tensors(other):
    def program(faulty):
        mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
        try:
            first = mesh.create_submesh(ttnn.MeshShape(1, 1), ttnn.MeshCoordinate(0, 0))
            second = mesh.create_submesh(ttnn.MeshShape(1, 1), ttnn.MeshCoordinate(0, 0 if faulty else 1))
            x = ones(first)
            _y = ttnn.to_device(ones(), mesh if faulty and other == "parent" else second)  # also
            ttnn.to_torch(ttnn.neg(x))  # here
        finally:
            ttnn.close_mesh_device(mesh)

    caught(program, "race", "another mesh has overwritten")


class TestDescriptors:
    def test_a_reused_descriptor_has_a_stale_address(self, device, tmp_path):
        def program(faulty):
            first = [tiles(device, 4), empty_tiles(device, 4)]
            descriptor = program_of(tmp_path, first, reader=READER, writer=WRITER)
            ttnn.generic_op(first, descriptor)  # also
            second = [tiles(device, 4), first[1]]
            if not faulty:
                descriptor = program_of(tmp_path, second, reader=READER, writer=WRITER)
            ttnn.generic_op(second, descriptor)  # here
            device.clear_program_cache()

        caught(program, "use-after-free", "stale address: tensor 0")

    def test_two_programs_have_one_custom_hash(self, device, tmp_path):
        def program(faulty):
            tensors = [tiles(device, 4), empty_tiles(device, 4)]
            for pages in (1, 4, 1):
                descriptor = program_of(tmp_path, tensors, reader=READER, writer=WRITER)
                descriptor.kernels[0].compile_time_args = [pages]
                descriptor.custom_program_hash = -1 if faulty else pages
                ttnn.generic_op(tensors, descriptor)  # here
            device.clear_program_cache()

        caught(program, "card-diverges", "custom_program_hash")
