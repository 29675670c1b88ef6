"""Triton wants only one driver to be active, so this one is only when it is asked for by name."""

from tilework.triton.plugin import driver


class Driver(driver.Driver):
    @classmethod
    def is_active(cls) -> bool:
        return driver.is_chosen("cpu")
