"""The one setting that depends on what is installed. Jupyter reads this as well as the JSON beside it."""

from ipykernel.kernelspec import get_kernel_dict
from jupyter_client.manager import KernelManager

c = get_config()  # type: ignore[name-defined]  # noqa: F821

# Unless both ends can encrypt, asking for it leaves the server with no kernel.
kernel_can = "supported_encryption" in get_kernel_dict()["metadata"]
if kernel_can and hasattr(KernelManager, "transport_encryption"):
    c.MappingKernelManager.transport_encryption = "auto"
