"""Other people's programs that read our DICOM reports."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener

from support.dicom_files import tool
from support.skipping import skip_outside_ci


def dciodvfy_errors(path):
    lines = tool("dciodvfy", path).stdout.splitlines()
    assert {"ComprehensiveSR", "Segmentation", "EncapsulatedPDF"} & set(lines)
    return [line for line in lines if "Error" in line]


def dsrdump_errors(path):
    done = tool("dsrdump", path)
    lines = [line for line in done.stdout.splitlines() if line.startswith(("E:", "F:", "W:"))]
    return [line for line in lines if "VR checker does not support" not in line] or done.returncode


def dcmqi_measurements(path, folder):
    (folder / "read.json").unlink(missing_ok=True)
    tool("tid1500reader", "--inputDICOM", path, "--outputMetadata", folder / "read.json")
    found = json.loads((folder / "read.json").read_text("utf-8")) if (folder / "read.json").exists() else {}
    return found.get("Measurements") or []


def pixelmed_errors(path):
    jar = Path("/usr/share/java/pixelmed.jar")  # From Debian's libpixelmed-java.
    if not jar.exists():
        skip_outside_ci("PixelMed is not installed.")
    limits = [f"-Djdk.xml.xpath{name}Limit=0" for name in ("ExprGrp", "ExprOp", "TotalOp")]
    output = tool("java", *limits, "-cp", jar, "com.pixelmed.validate.DicomSRValidator", path).stdout
    assert "Found Root Template TID_1500" in output, output
    return [line for line in output.splitlines() if line.startswith("Error:")]


def ohif_lesions(path, frames):
    """What OHIF draws on the `frames`, by tracking UID: the `image`, its `shapes` in pixels, and `labels`."""
    if "NODE_PATH" not in os.environ:
        skip_outside_ci("OHIF's SR extension is not installed in NODE_PATH.")
    images = [f"{frame.header.SOPInstanceUID}:{frame.index + 1}" for frame in frames]
    done = tool("node", Path(__file__).with_name("ohif_lesions.js"), path, *images)
    assert done.returncode == 0, done.stdout[-2000:]
    return {lesion["tracking_uid"]: lesion for lesion in json.loads(done.stdout.splitlines()[-1])}


@contextmanager
def orthanc(folder):
    """An empty archive that answers only this machine. Yields a function that calls its REST API."""
    program = shutil.which("Orthanc") or skip_outside_ci("Orthanc is not installed.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"HttpPort": port, "RemoteAccessAllowed": False, "DicomServerEnabled": False}
    (folder / "orthanc.json").write_text(json.dumps(settings))

    def call(resource, content=None):
        request = Request(f"http://127.0.0.1:{port}/{resource}", content)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return response.read()

    server = subprocess.Popen([program, "orthanc.json"], cwd=folder, stderr=subprocess.DEVNULL)
    try:
        _wait_until_it_answers(call)
        yield call
    finally:
        server.terminate()
        server.wait()


def _wait_until_it_answers(call):
    for _ in range(300):
        try:
            return call("system")
        except URLError:
            time.sleep(0.1)
    raise TimeoutError("Orthanc did not start.")
