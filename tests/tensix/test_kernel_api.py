"""Metal 2.0's names, TensorAccessor and the lower-level calls, in kernels whose arguments are written out here."""

import functools

import pytest
import torch
from support.kernels import COMPUTE_START, CONFIGS, TILE_BYTES, WRITER, assert_caught, empty_tiles, program_of, row_of

import tilework
import ttnn

LISTS = "COMPILE_TIME_ARGS RUNTIME_ARGS COMMON_ARGS BUFFERS SEMAPHORES TENSORS TENSOR_SEQUENCES SCRATCHPADS"
SHARDED, IN_DRAM, ALL_AT_RUN_TIME, SHAPES_AT_RUN_TIME, PAGE_SIZE_AT_RUN_TIME = 1, 2, 124, 48, 128


def bindings(varargs="0,0,0", entry=None, **lists):
    defines = {f"TILEWORK_{name}(X)": lists.get(name.lower(), "") for name in LISTS.split()}
    defines |= {"TILEWORK_BINDINGS": "1", "TILEWORK_VARARGS": varargs} | ({"TILEWORK_ENTRY": entry} if entry else {})
    return list(defines.items())


def kernel(folder, text, role="reader", cores=1, **more):
    path = folder / f"{role}.cpp"
    path.write_text(text)
    return ttnn.KernelDescriptor(path, core_ranges=row_of(cores), config=CONFIGS[role], **more)


def launch(tensors, *kernels, cores=1):
    buffers = [
        ttnn.CBDescriptor(2 * TILE_BYTES, row_of(cores), [ttnn.CBFormatDescriptor(index, ttnn.bfloat16, TILE_BYTES)])
        for index in (0, 1)
    ]
    flags = [ttnn.SemaphoreDescriptor(id=i, core_ranges=row_of(cores), initial_value=0) for i in range(2)]
    ttnn.generic_op(tensors, ttnn.ProgramDescriptor(list(kernels), flags, buffers))


def words_in_l1(device, count=16, cores=1):
    shards = ttnn.ShardSpec(row_of(cores), [1, count], ttnn.ShardOrientation.ROW_MAJOR)
    memory = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shards)
    return ttnn.from_torch(
        torch.zeros(cores, count, dtype=torch.int32), ttnn.int32, device=device, memory_config=memory
    )


def test_named_arguments_varargs_scratchpads_and_optional_bindings(device, tmp_path):
    out, pad = words_in_l1(device), words_in_l1(device)
    text = """
    #include "experimental/kernel_args.h"
    #include "api/tensor/local_tensor_accessor.h"
    template <uint32_t scale> TT_KERNEL void entry(uint32_t own, uint32_t shared) {
        static_assert(scale == 3 && get_arg(args::scale) == 3 && dfb::in == 1);
        static_assert(get_num_compile_time_varargs() == 1 && get_compile_time_vararg<0>() == 77);
        static_assert(dfb::get_token_if_present<"in">() == &dfb::in && !dfb::get_token_if_present<"i">());
        constexpr auto* absent = tensor::get_token_if_present<"bias">();
        if constexpr (absent != nullptr) { TensorAccessor bias(*absent); }
        Scratchpad<uint32_t> pad(scratch::pad);
        uint32_t next = 0, sum = 0;
        for (uint32_t& word : pad) { word = ++next; }
        for (uint32_t i = 0; i < pad.size(); ++i) { sum += pad[i]; }
        Semaphore flag(sem::flag), other(sem::other);
        flag.set(9);
        flag.relay_unicast(Noc(), other, my_x[0], my_y[0]);
        other.wait(9);
        const auto [result] = make_local_tensor_accessors<uint32_t>(tensor::all);
        auto at = result.local_mem();
        for (uint32_t word : {own, shared, get_vararg(1), get_common_vararg(0), sum, other.value(),
                              DataflowBuffer(dfb::in).get_total_size_bytes()}) { *at++ = word; }
        pad[get_vararg(0)] = 0;
    }"""
    defines = bindings(
        "1,3,1",
        "template <uint32_t> void entry(uint32_t, uint32_t); "
        "void kernel_main() { entry<get_arg(args::scale)>(get_arg(args::own), get_arg(args::shared)); }",
        compile_time_args="X(scale,3)",
        runtime_args="X(own,0)",
        common_args="X(shared,0)",
        buffers="X(in,1,1,1)",
        semaphores="X(flag,0)X(other,1)",
        tensors="X(out,1,1)",
        tensor_sequences="X(all,out)",
        scratchpads="X(pad,2,16,255)",
    )

    def run(index):
        common = [22, out.buffer_address(), pad.buffer_address(), 44]
        more = {"compile_time_args": [77, 0, 64], "runtime_args": [(ttnn.CoreCoord(0, 0), [11, index, 33])]}
        launch([pad, out], kernel(tmp_path, text, defines=defines, common_runtime_args=common, **more))

    run(3)
    assert ttnn.to_torch(out)[0, :7].tolist() == [11, 22, 33, 44, 10, 9, 2 * TILE_BYTES]
    with pytest.raises(RuntimeError, match="indexes a Scratchpad beyond its size"):
        run(4)


COPIES = {
    "by page": "for (const auto& page : in.pages()) { copy(page, {}, page.page_id()); }",
    "by shard": "for (auto shard : in.strided_shard_pages()) for (auto& page : shard) copy(page, {}, page.page_id());",
    "erased": """const AbstractTensorAccessorWrapper any(in);
        for (uint32_t i = 0; i < in.dspec().tensor_volume(); ++i) { copy(any, {.page_id = i}, i); }""",
}


@pytest.mark.parametrize(
    ("flags", "how"),
    [(0, "by shard"), (IN_DRAM, "by page"), (SHAPES_AT_RUN_TIME, "erased"), (ALL_AT_RUN_TIME, "by shard")],
)
def test_an_accessor_finds_every_page_of_uneven_shards_several_to_a_bank(device, tmp_path, flags, how):
    tiles, shard, banks = [3, 3, 5], [2, 1, 2], 5
    values = torch.randn(tiles[0], tiles[1] * 32, tiles[2] * 32).bfloat16()
    kind = ttnn.BufferType.DRAM if flags & IN_DRAM else ttnn.BufferType.L1
    memory = ttnn.MemoryConfig(kind, ttnn.NdShardSpec([shard[0], shard[1] * 32, shard[2] * 32], row_of(banks)))
    nodes = [device.worker_core_from_logical_core(ttnn.CoreCoord(x, 0)) for x in range(banks)]
    places = [x << 8 if flags & IN_DRAM else node.x << 8 | node.y for x, node in enumerate(nodes)] + [0]
    packed = [places[i] | places[i + 1] << 16 for i in range(0, banks, 2)]
    parts = {4: [len(tiles)], 8: [banks], 16: tiles, 32: shard, 64: packed}
    fixed, common = (
        [word for bit, part in parts.items() if bool(flags & bit) == late for word in part] for late in (0, 1)
    )
    text = """
    void kernel_main() {
        const auto in = TensorAccessor(tensor::in);
        const auto out = TensorAccessor(tensor::out);
        static_assert(decltype(out)::DSpec::is_interleaved && !decltype(in)::DSpec::is_interleaved);
        Noc noc;
        DataflowBuffer buffer(dfb::tiles);
        const auto copy = [&]<class T>(const T& from, typename noc_traits_t<T>::src_args_type where, uint32_t to) {
            buffer.reserve_back(1);
            noc.async_read(from, buffer, out.get_aligned_page_size(), where, {});
            noc.async_read_barrier();
            buffer.push_back(1);
            buffer.wait_front(1);
            noc.async_write(buffer, out, buffer.get_tile_size(), {}, {.page_id = to});
            buffer.write_barrier(noc);
            buffer.pop_front(1);
        };"""
    with tilework.check():
        source = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device, memory_config=memory)
        out = ttnn.empty(values.shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
        reader = kernel(
            tmp_path,
            text + COPIES[how] + "}",
            defines=bindings(buffers="X(tiles,0,1,1)", tensors="X(out,0,0)X(in,1,2)"),
            compile_time_args=[IN_DRAM | PAGE_SIZE_AT_RUN_TIME, SHARDED | flags, TILE_BYTES, *fixed],
            common_runtime_args=[out.buffer_address(), TILE_BYTES, source.buffer_address(), *common],
        )
        launch([source, out], reader)
        assert torch.equal(ttnn.to_torch(out), values)


def test_a_compute_kernel_takes_buffers_by_name(device, tmp_path):
    values = torch.randn(32, 32).bfloat16()
    source = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device)
    out = ttnn.empty_like(source)
    mover = """void kernel_main() {
        DataflowBuffer in(dfb::in), out(dfb::out);
        Noc noc;
        in.reserve_back(1);
        noc.async_read(TensorAccessor(tensor::a), in, 2048, {.page_id = 0}, {});
        noc.async_read_barrier();
        in.push_back(1);
        out.wait_front(1);
        noc.async_write(out, TensorAccessor(tensor::b), 2048, {}, {.page_id = 0});
        noc.async_write_barrier();
        out.pop_front(1);
    }"""
    doubler = """#include "api/compute/eltwise_binary.h"
    void kernel_main() {
        DataflowBuffer in(dfb::in), out(dfb::out);
        binary_op_init_common(dfb::in, dfb::in, dfb::out);
        add_tiles_init(dfb::in, dfb::in);
        in.wait_front(1);
        out.reserve_back(1);
        tile_regs_acquire();
        add_tiles(dfb::in, dfb::in, 0, 0, 0);
        tile_regs_commit();
        tile_regs_wait();
        pack_tile(0, dfb::out);
        tile_regs_release();
        in.pop_front(1);
        out.push_back(1);
    }"""
    launch(
        [source, out],
        kernel(
            tmp_path,
            mover,
            defines=bindings(buffers="X(in,0,1,0)X(out,1,0,1)", tensors="X(a,0,0)X(b,0,1)"),
            compile_time_args=[IN_DRAM, TILE_BYTES],
            common_runtime_args=[source.buffer_address(), out.buffer_address()],
        ),
        kernel(tmp_path, doubler, "compute", defines=bindings(buffers="X(in,0,0,1)X(out,1,1,0)")),
    )
    assert torch.equal(ttnn.to_torch(out), values * 2)


def test_the_cycle_counter_advances_and_the_tables_give_coordinates(device, tmp_path):
    out = words_in_l1(device)
    text = """void kernel_main() {
        auto* result = reinterpret_cast<volatile uint32_t*>(get_common_arg_val<uint32_t>(0));
        auto* clock = reinterpret_cast<volatile uint32_t*>(RISCV_DEBUG_REG_WALL_CLOCK_L);
        const uint32_t start = reg_read(RISCV_DEBUG_REG_WALL_CLOCK_L);
        while (clock[0] - start < 100000) {}
        result[0] = get_timestamp() - start;
        riscv_wait(50000);
        result[1] = get_timestamp_32b() - start;
        static_assert(align(25U, 24U) == 48 && align(64U, 32) == 64);
        result[2] = worker_logical_col_to_virtual_col[7];
        result[3] = worker_logical_row_to_virtual_row[5];
        const uint32_t address = get_common_arg_val<uint32_t>(0);
        noc_inline_dw_write_set_state<false, true>(get_noc_addr(address + 16), 7);
        noc_inline_dw_write_with_state(0);
        noc_inline_dw_write_with_state<true, true, false, false, true>(8, address + 20);
        noc_async_write_barrier();
    }"""
    launch([out, out], kernel(tmp_path, text, common_runtime_args=[out.buffer_address()]))
    spun, waited, *rest = ttnn.to_torch(out)[0, :6].tolist()
    node = device.worker_core_from_logical_core(ttnn.CoreCoord(7, 5))
    assert 100000 <= spun < 110000
    assert 149000 <= waited < 165000
    assert rest == [node.x, node.y, 7, 8]


def test_a_poll_covers_only_the_transaction_id_of_the_command_buffer(device, tmp_path):
    reader = """
    cb_reserve_back(0, 1);
    ncrisc_noc_set_transaction_id(noc_index, read_cmd_buf, 3);
    noc_async_read_page(0, in, get_write_ptr(0));  // here
    while (!ncrisc_noc_read_with_transaction_id_flushed(noc_index, 3)) {}  // right
    while (!ncrisc_noc_read_with_transaction_id_flushed(noc_index, 4)) {}  // wrong
    cb_push_back(0, 1);  // also
    noc_async_read_barrier();
    ncrisc_noc_set_transaction_id(noc_index, read_cmd_buf, 0);"""
    writer = WRITER.replace("i < 4", "i < 1")
    assert_caught(device, tmp_path, "missing-barrier", alone=False, pages=1, reader=reader, writer=writer)


def computed(device, folder, body, *tiles, results=1):
    """The first tiles are in buffer 0 and the last is in 1. Also runs it under the sanitizer."""
    count = len(tiles) - 1
    reader = f"""for (uint32_t i = 0; i <= {count}; ++i) {{
        const uint32_t cb = i == {count};
        cb_reserve_back(cb, 1);
        noc_async_read_page(i, in, get_write_ptr(cb));
        noc_async_read_barrier();
        cb_push_back(cb, 1);
    }}"""
    writer = WRITER.replace("i < 4", f"i < {results}").replace("(0", "(16")
    compute = f"""
    compute_kernel_hw_startup(0, 1, 16);
    cb_wait_front(0, {count}); cb_wait_front(1, 1); cb_reserve_back(16, {results});
    {body}
    cb_push_back(16, {results}); cb_pop_front(0, {count}); cb_pop_front(1, 1);"""
    with tilework.check():
        source = ttnn.from_torch(torch.cat(tiles), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        tensors = [source, empty_tiles(device, results)]
        program = program_of(folder, tensors, cbs={0: count, 1: 1, 2: 1, 16: results}, reader=reader, writer=writer)
        headers = "reduce_custom reconfig_data_format experimental/matmul_custom experimental/layernorm"
        headers += " experimental/sdpa_sub_custom"
        start = "".join(f'#include "api/compute/{name}.h"\n' for name in headers.split()) + COMPUTE_START
        math = kernel(folder, start + compute + "}", "compute")
        ttnn.generic_op(tensors, ttnn.ProgramDescriptor([*program.kernels, math], [], program.cbs))
        return ttnn.to_torch(tensors[1]).float().split(32)


def small_numbers(count):
    return torch.randint(-3, 4, (count, 32, 32), generator=torch.Generator().manual_seed(0)).float()


def test_a_row_maximum_goes_on_from_one_that_is_reloaded_with_its_faces_transposed(device, tmp_path):
    first, second = (torch.randn(2, 32, 32) - 5).bfloat16().float()
    body = """
    cb_reserve_back(2, 1);
    reduce_init<PoolType::MAX, ReduceDim::REDUCE_ROW>(0, 1, 2);
    tile_regs_acquire(); reduce_tile<PoolType::MAX, ReduceDim::REDUCE_ROW>(0, 1, 0, 0, 0); tile_regs_commit();
    tile_regs_wait(); pack_tile(0, 2); tile_regs_release();
    reduce_uninit();
    cb_push_back(2, 1); cb_wait_front(2, 1);
    tile_regs_acquire();
    UNPACK((llk_unpack_A_init<BroadcastType::NONE, false, EltwiseBinaryReuseDestType::NONE, UnpackToDestEn>(0, 1, 2)));
    MATH((llk_math_eltwise_unary_datacopy_init<DataCopyType::A2D, DST_ACCUM_MODE, BroadcastType::NONE>(2)));
    copy_tile(2, 0, 0);
    reduce_block_max_row_init_runtime(16, 1, 0, 1);
    reduce_block_max_row_runtime(0, 1, 1, 0);
    tile_regs_commit(); tile_regs_wait(); pack_tile(0, 16); tile_regs_release();
    reduce_block_max_row_uninit_runtime(0);
    cb_pop_front(2, 1);"""
    (result,) = computed(device, tmp_path, body, first, second, torch.ones(32, 32))
    assert torch.equal(result[:, 0], torch.maximum(first, second).amax(1))


def test_a_matmul_strides_over_columns_and_one_call_packs_them(device, tmp_path):
    a, b, c, left = small_numbers(4)
    body = """
    mm_no_mop_init_short(1, 0, false, 2, 1, 1);
    matmul_set_in1_column_stride(0, 2);
    tile_regs_acquire(); matmul_block_no_mop(1, 0, 0, 0, 0, false, 2, 1, 1); tile_regs_commit();
    PACK((llk_pack_init<PackMode::Default, false, true, true>(16, 2)));
    tile_regs_wait(); pack_tile<true>(0, 16, 0); tile_regs_release();"""
    results = computed(device, tmp_path, body, a, b, c, left, results=2)
    assert torch.equal(torch.stack(results), left @ torch.stack([a, c]))


def test_subtractions_of_a_column_from_a_block(device, tmp_path):
    a, b, columns = small_numbers(3)
    body = """
    tile_regs_acquire();
    sub_bcast_cols_init_short_custom(0, 1, 2); sub_tiles_bcast_cols_custom(0, 1, 0, 0, 0, 2);
    sub_bcast_cols_compensated_init(0, 1); sub_bcast_cols_compensated(0, 1, 1, 2, 1);
    MATH(TTI_SETC16(2, 0));
    tile_regs_commit(); tile_regs_wait();
    for (uint32_t i = 0; i < 3; ++i) { pack_tile(i, 16); }
    tile_regs_release();"""
    results = computed(device, tmp_path, body, a, b, columns, results=3)
    assert torch.equal(torch.stack(results), torch.stack([a, b, b + columns[:, 16:17]]) - columns[:, :1])


def test_a_name_that_we_lack_fails_with_its_reason(device, tmp_path):
    out = words_in_l1(device)
    text = '#include "api/dataflow/prefetcher_pipe.h"\nvoid kernel_main() { experimental::PrefetcherPipe pipe(0); }'
    with pytest.raises(RuntimeError, match="lacks upstream's PrefetcherPipe: prefetcher pipes"):
        launch([out, out], kernel(tmp_path, text))


def test_a_class_with_its_own_get_noc_addr_may_use_the_macro_and_sizes_compare_with_words(device, tmp_path):
    out = words_in_l1(device)
    text = f"""
struct Generator {{
    uint64_t get_noc_addr(uint32_t word, uint32_t = 0, uint8_t = 0) const {{
        return NOC_XY_ADDR(my_x[0], my_y[0], {out.buffer_address()} + word * 4);
    }}
}};
void kernel_main() {{
    const uint32_t three = 3, twenty = 20;
    noc_inline_dw_write(Generator().get_noc_addr(0), std::min(twenty, three * sizeof(float)));
    noc_inline_dw_write(Generator().get_noc_addr(1), std::max(three * sizeof(float), twenty));
    noc_async_write_barrier();
}}"""
    launch([out, out], kernel(tmp_path, text))
    assert out.cpu().to_list()[0][:3] == [12, 20, 0]


def test_a_compute_kernel_gets_past_a_wait_for_its_own_push_to_a_buffer_that_it_overdrew(device, tmp_path):
    """As upstream's sharded group norm does, on tiled input."""
    compute = """
compute_kernel_hw_startup(1, 0);
cb_pop_front(1, 2);  // wrong, here
cb_reserve_back(1, 2); cb_push_back(1, 2); cb_wait_front(1, 2);"""
    assert_caught(device, tmp_path, "cb-protocol", "pops 2 page(s)", compute=compute)


@pytest.mark.parametrize("name", ["AND", "OR", "XOR"])
def test_bitwise_reductions_of_columns(device, tmp_path, name):
    values = torch.randint(0, 2**31, (32, 32), generator=torch.Generator().manual_seed(0), dtype=torch.int32)
    values = values & 0x0F0F0F00 | 0x30 | torch.arange(32, dtype=torch.int32)
    memory = ttnn.create_sharded_memory_config((32, 32), ttnn.CoreGrid(x=1, y=1), ttnn.ShardStrategy.HEIGHT)
    tensors = [
        ttnn.from_torch(values, ttnn.int32, layout=ttnn.TILE_LAYOUT, device=device, memory_config=memory) for _ in "io"
    ]
    compute = f"""
init_sfpu(0, 1); tile_regs_acquire(); copy_tile(0, 0, 0);
sfpu_reduce<PoolType::{name}, DataFormat::Int32>(0);
tile_regs_commit(); tile_regs_wait(); pack_tile(0, 1); tile_regs_release();"""
    cbs = {index: ttnn.cb_descriptor_from_sharded_tensor(index, tensor) for index, tensor in enumerate(tensors)}
    result = ttnn.generic_op(tensors, program_of(tmp_path, tensors, cbs=cbs, compute=compute))
    assert ttnn.to_torch(result)[0].equal(functools.reduce(getattr(torch, f"bitwise_{name.lower()}"), values))


def test_unpack_modes_must_cover_every_circular_buffer(device, tmp_path):
    config = ttnn.ComputeConfigDescriptor()
    config.unpack_to_dest_mode = [ttnn.UnpackToDestMode.Default] * 17
    out = words_in_l1(device)
    with pytest.raises(tilework.CardRefusal, match="must have 32 elements, but has 17"):
        ttnn.generic_op([out, out], program_of(tmp_path, [out], configs={"compute": config}, compute=""))


def test_a_topology_has_one_number_for_hosts_and_kernels(device, tmp_path):
    out = words_in_l1(device)
    text = f"""#include "tt_metal/fabric/hw/inc/edm_fabric/fabric_connection_manager.hpp"
void kernel_main() {{
    using tt::tt_fabric::Topology;
    ((uint32_t*){out.buffer_address()})[0] = (uint32_t)Topology::Linear * 10 + (uint32_t)Topology::Ring;
}}"""
    launch([out, out], kernel(tmp_path, text))
    assert out.cpu().to_list()[0][0] == ttnn.Topology.Linear.value * 10 + ttnn.Topology.Ring.value == 12
