import argparse
from pathlib import Path

from tools.card_times import matmul_table, noc_table, profiles

COMPARISONS = {"profiles": profiles.compare, "matmuls": matmul_table.compare, "noc": noc_table.compare}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.card_times", description="Compare estimates with cards")
    parser.add_argument("kind", choices=COMPARISONS)
    parser.add_argument("file", type=Path, help="the profiles' ops as JSON lines, GEMM_FLOPS.md, or the NoC's YAML")
    parser.add_argument("--rows", action="store_true", help="print each row too")
    arguments = parser.parse_args()
    for name, rows in COMPARISONS[arguments.kind](arguments.file).items():
        for row in rows if arguments.rows else []:
            print(f"  {row}")
        print(f"{name}: {rows.summary()}")


main()
