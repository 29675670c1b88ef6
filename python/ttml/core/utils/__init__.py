"""Counting a run's memory."""

from ttml._native import DRAMUsage as DRAMUsage
from ttml._native import L1UsagePerCore as L1UsagePerCore
from ttml.core.utils import memory_tracker

MemoryUsageTracker = memory_tracker
