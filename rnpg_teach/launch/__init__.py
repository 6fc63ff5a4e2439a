"""Getting the notebooks in front of a reader: copying them, serving them, and links for Binder and Colab.

The `jupyter` folder holds what Jupyter reads: its settings, the kernel and the Voilà template.
The dashboard, JupyterLab and Binder all use that one folder.
"""


class LaunchError(Exception):
    """A failure that the user can put right, with a message that says how."""
