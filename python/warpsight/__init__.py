"""Logs and sweeps of the Warpsight GPU simulator, as pandas frames and figures.

log = warpsight.open("run.h5")
log.kernels
log.samples("sm.ipc", by="unit")
log.plot("sm.warp_states", "sm.ipc:heatmap")
"""

from importlib.metadata import version

from ._core import InputError, RemoteError
from ._figures import Figure, Table, plot, table
from ._log import Log
from ._log import open_log as open
from ._sweep import Sweep, open_sweep

__all__ = ["Figure", "InputError", "Log", "RemoteError", "Sweep", "Table", "open", "open_sweep", "plot", "table"]
__version__ = version("warpsight")
