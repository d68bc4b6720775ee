import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        command = ["pyfuthark", "build", "heat.fut", "-o", "heat/kernels"]
        subprocess.run([sys.executable, "-m", *command], cwd=self.root, check=True)
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-manylinux_2_28_x86_64"
