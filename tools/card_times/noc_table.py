"""Kernels that make the transfers of tt-metal's NoC latency table, timed by replay."""

import collections
import math
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

import tilework
import ttnn
from tools.card_times.comparison import Row, Rows, card

# By the table's `arch`: the board, its grid and its cycles in a nanosecond.
CARDS = {2: ("n150", 8, 8, 1.0), 3: ("p150", 11, 10, 1.35)}
PATTERNS = (
    *("one from one", "one to one", "one from all", "one to all", "all to all", "all from all"),
    *("one to row", "row to row", "one to column", "column to column"),
)
SIZES = (64, 2048, 8192)  # the table repeats its last figure beyond DRAM's largest page
MOST_BYTES = 1 << 28  # larger cases take minutes here, and are left out

KERNEL = """
void kernel_main() {
    const auto argument = [](uint32_t place) { return get_common_arg_val<uint32_t>(place); };
    const uint32_t reads = argument(0), mechanism = argument(1), count = argument(2), bytes = argument(3);
    const uint32_t in_dram = argument(4), with_sender = argument(5), peers = argument(6), dram = argument(7);
    const uint32_t local = get_write_ptr(0), remote = local + 8192;
    if (mechanism != 0) {
        const uint32_t end = 8 + 2 * (peers - 1);
        const uint64_t to = get_noc_multicast_addr(argument(8), argument(9), argument(end), argument(end + 1), remote);
        for (uint32_t i = 0; i < count; ++i) {
            const bool is_linked = mechanism == 2 && i + 1 < count;
            with_sender ? noc_async_write_multicast_loopback_src(local, to, bytes, peers, is_linked)
                        : noc_async_write_multicast(local, to, bytes, peers, is_linked);
        }
    } else {
        for (uint32_t i = 0; i < count; ++i) {
            const uint32_t peer = i % peers;
            const uint64_t other = in_dram ? get_noc_addr_from_bank_id<true>(peer, dram)
                                           : get_noc_addr(argument(8 + 2 * peer), argument(9 + 2 * peer), remote);
            reads ? noc_async_read(other, local, bytes) : noc_async_write(local, other, bytes);
        }
    }
    reads ? noc_async_read_barrier() : noc_async_write_barrier();
}
"""

Core = tuple[int, int]


def places_of(key: dict[str, Any], columns: int, rows: int) -> tuple[list[Core], list[Core]]:
    """The cores that issue, and their peers. The table does not say where they lie."""
    pattern, count = PATTERNS[key.get("pattern", 1)], key.get("num_subordinates", 1)
    if pattern.endswith("one"):
        return [(0, 0)], [(0, 1) if key.get("same_axis") else (1, 1)]
    side = math.isqrt(count)
    width, height = (side, side) if side * side == count and count > 1 else (columns, rows)
    width, height = (1 if "column" in pattern else width), (1 if "row" in pattern else height)
    width, height = (columns if "row" in pattern else width), (rows if "column" in pattern else height)
    peers = [(x, y) for y in range(height) for x in range(width)]
    is_apart = key.get("mechanism") and not key.get("loopback") and pattern == "one to all" and width < columns
    return [(columns - 1, rows - 1) if is_apart else (0, 0)] if pattern.startswith("one") else peers, peers


def launch_ns(device: ttnn.MeshDevice, cores: list[Core], arguments: list[int], is_read: bool) -> int:
    grid = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(*cores[0]), ttnn.CoreCoord(*cores[-1]))])
    scratch = ttnn.empty([32 * 64, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    # Upstream writes to DRAM on the second NoC, and does all else on the first.
    config = ttnn.WriterConfigDescriptor() if arguments[4] and not is_read else ttnn.ReaderConfigDescriptor()
    kernel = ttnn.KernelDescriptor(
        KERNEL,
        ttnn.KernelDescriptor.SourceType.SOURCE_CODE,
        core_ranges=grid,
        common_runtime_args=[*arguments[:7], scratch.buffer_address(), *arguments[7:]],
        config=config,
    )
    buffer = ttnn.CBDescriptor(16384, grid, [ttnn.CBFormatDescriptor(0, ttnn.bfloat16, 2048)])
    with tilework.estimate() as run:
        ttnn.generic_op([scratch, scratch], ttnn.ProgramDescriptor([kernel], [], [buffer]))
    return run.total_ns


def estimated_ns(device: ttnn.MeshDevice, key: dict[str, Any], size: int) -> int | None:
    grid = device.compute_with_storage_grid_size()
    issuers, peers = places_of(key, grid.x, grid.y)
    is_read, memory, count = (
        "from" in PATTERNS[key.get("pattern", 1)],
        key.get("memory", 0),
        key.get("num_transactions", 1),
    )
    if len(issuers) * count * size * (len(peers) if key.get("mechanism") else 1) > MOST_BYTES:
        return None
    is_one_bank = memory == 2 and len(issuers) == 1
    peer_count = (1 if is_one_bank else device.dram_grid_size().x) if memory else len(peers)
    nodes = [device.worker_core_from_logical_core(ttnn.CoreCoord(*core)) for core in peers]
    arguments = [is_read, key.get("mechanism", 0), count, size, memory, issuers[0] in peers, peer_count]
    arguments = [*map(int, arguments), *(part for node in nodes for part in (node.x, node.y))]
    idle = launch_ns(device, issuers, [*arguments[:2], 0, *arguments[3:]], is_read)
    return launch_ns(device, issuers, arguments, is_read) - idle


def compare(file: Path) -> dict[str, Rows]:
    table = yaml.safe_load(file.read_text())
    results: dict[str, Rows] = collections.defaultdict(Rows)
    for arch, (board, columns, rows, cycles_per_ns) in CARDS.items():
        with card(board, columns, rows) as device:
            for entry in table["entries"]:
                key = entry["key"]
                for size in SIZES if key.get("arch", 2) == arch else ():
                    if (ns := estimated_ns(device, key, size)) is not None:
                        measured = entry["latencies"][table["transaction_sizes"].index(size)]
                        row = Row(f"{size} B {key}", measured, ns * cycles_per_ns)
                        issuers = "one core" if PATTERNS[key.get("pattern", 1)].startswith("one") else "many cores"
                        results[f"{board}, {issuers}"].append(row)
                        results[board].append(row)
    return dict(sorted(results.items()))
