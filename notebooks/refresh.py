"""Run the notebooks and store their outputs: `python notebooks/refresh.py [NOTEBOOK...]`."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

HERE = Path(__file__).parent


def executed(path: Path, settings: str = "") -> nbformat.NotebookNode:
    """Run a notebook, and remove whatever would tell one machine from another.

    `settings` is code that runs at the end of the cell tagged `parameters`, if there is one.
    """
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", []):
            cell.source += settings
    NotebookClient(notebook, timeout=600, record_timing=False).execute(cwd=str(path.parent))
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if drawing := output.get("data", {}).get("image/svg+xml"):
                    output.data = {"image/svg+xml": drawing}  # Without its copies as text.
    return notebook


if __name__ == "__main__":
    for path in list(map(Path, sys.argv[1:])) or sorted(HERE.glob("*.ipynb")):
        nbformat.write(executed(path), path)
        print(f"{path.name}: {path.stat().st_size // 1000} KB")
