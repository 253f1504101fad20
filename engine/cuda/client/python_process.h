#pragma once

namespace warpsight::cuda::client {

/// Whether a Python interpreter runs in this process.
bool runs_python();

/// Warns if one does, but started without our hook.
void check_python_hook();

}  // namespace warpsight::cuda::client
