"""PyInstaller's recipe, for all three systems. packaging/bundle runs it."""

import importlib.util
import os
import sys
from importlib import metadata
from pathlib import Path

from PIL import Image
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(SPECPATH)
sys.path.insert(0, str(HERE))
import licences

engine_libraries, engine_source = map(Path, sys.argv[1:3])
minimum_macos = sys.argv[3]
version = metadata.version("showtell")
engine_files = [file for file in engine_libraries.rglob("*") if file.is_file()]


def files_only(package, pattern):
    """For a package whose files are used but whose code is not: find_spec needs its __init__."""
    root = Path(importlib.util.find_spec(package).origin).parent
    found = [root / "__init__.py", *root.glob(pattern)]
    return [(str(file), str(file.parent.relative_to(root.parent))) for file in found]


datas = files_only("rapidocr", "models/PP-OCRv6_*") + files_only("qtawesome", "fonts/phosphor*")
for package in ("showtell", "chardet", "faster_whisper", "ziamath", "ziafont", "latex2mathml"):
    datas += collect_data_files(package)
datas += collect_data_files("py3langid")
datas += collect_data_files("opencc", includes=["clib/share/**/*"])
datas += collect_data_files("piper", includes=["espeak-ng-data/**/*"])
# chardet's compiled modules load libraries whose names differ in each build.
compiled = [
    file.as_posix().split(".")[0].replace("/", ".")
    for file in metadata.files("chardet")
    if "__mypyc" in file.name
]

analysis = Analysis(
    [str(HERE / "launcher.py")],
    binaries=[
        (str(file), str("llama_cpp/lib" / file.parent.relative_to(engine_libraries)))
        for file in engine_files
    ],
    datas=datas + copy_metadata("showtell", recursive=True),
    # Child processes, model families and these libraries' parts are imported by name.
    hiddenimports=[
        *compiled,
        *(collect_submodules("Xlib") if sys.platform == "linux" else ()),
        *(
            module
            for package in ("showtell", "chardet", "opentelemetry", "ziamath", "ziafont")
            for module in collect_submodules(package)
        ),
    ],
    # Showtell makes its own HTTP requests for files, so the hub's own transfers need no hf_xet.
    excludes=["tkinter", "readline", "setuptools", "pip", "huggingface_hub.cli", "hf_xet"],
    # python-docx opens "parts/../templates/…", which needs that folder to exist outside Windows.
    module_collection_mode={"docx.parts": "pyz+py"},
)
LEFT_OUT = (
    # ALSA must be the system's, to find its plugins; the rest, to suit its glibc and its drivers.
    *("libasound.so", "libmvec.so", "libstdc++.so", "libgcc_s.so", "libgbm.so", "libvulkan.so"),
    # Windows 10 has these itself, and the last comes with a graphics driver.
    *("ucrtbase.dll", "api-ms-win-", "icuuc.dll", "mscms.dll", "bcryptprimitives.dll", "vulkan-1"),
    # OpenCV reads no video here, and the window uses no OpenGL.
    *("opencv_videoio_ffmpeg", "opengl32sw.dll"),
    # onnxruntime's library for C, of which its Python module holds a copy.
    *("onnxruntime.dll", "libonnxruntime.so", "libonnxruntime.1"),
    # For other processors.
    *("libportaudio32bit", "libportaudioarm64"),
)
QT_TRANSLATIONS = tuple(
    f"qtbase_{language.name.partition('_')[0]}"
    for language in (HERE.parents[1] / "resources" / "locale").iterdir()
)


def is_wanted(target):
    path = Path(target)
    # Found again as one another's dependencies, the engine's libraries would be loaded twice.
    is_double = len(path.parts) == 1 and any(file.name == path.name for file in engine_files)
    is_other_language = path.suffix == ".qm" and not path.stem.startswith(QT_TRANSLATIONS)
    is_for_c = path.parts[:2] == ("opencc", "clib") and path.parts[2] in ("bin", "include", "lib")
    is_named = path.name.lower().startswith(LEFT_OUT)
    return not (is_double or is_other_language or is_for_c or is_named)


analysis.binaries = [entry for entry in analysis.binaries if is_wanted(entry[0])]
analysis.datas = [entry for entry in analysis.datas if is_wanted(entry[0])]

listing = Path(workpath, "LICENCES.txt")
held = [Path(source) for _, source, _ in analysis.pure + analysis.binaries + analysis.datas]
listing.write_text(licences.text(held, engine_libraries, engine_source), encoding="utf-8")
analysis.datas.append((listing.name, str(listing), "DATA"))

if release_page := os.environ.get("SHOWTELL_RELEASE_PAGE"):  # for "Check for updates"
    (address := Path(workpath, "release-page.txt")).write_text(release_page, encoding="utf-8")
    analysis.datas.append((f"showtell/bundled/resources/{address.name}", str(address), "DATA"))

# PyInstaller makes the .icns from it.
reader = QImageReader(str(HERE.parents[1] / "resources" / "icon.svg"))
reader.setScaledSize(QSize(1024, 1024))
icon = str(Path(workpath, "icon.png"))
assert reader.read().save(icon), reader.errorString()
if sys.platform == "win32":  # the installer takes this one too
    Image.open(icon).save(icon := str(Path(workpath, "icon.ico")))

code = PYZ(analysis.pure)


def windows_details():
    """What Explorer, "Open with" and Task Manager call the program."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, version.split(".")[:3]), 0)
    fields = {"FileDescription": "Showtell", "ProductName": "Showtell", "ProductVersion": version}
    english_unicode = info.StringTable("040904B0", [info.StringStruct(*f) for f in fields.items()])
    return info.VSVersionInfo(
        info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [
            info.StringFileInfo([english_unicode]),
            info.VarFileInfo([info.VarStruct("Translation", [0x409, 0x4B0])]),
        ],
    )


def program(name, console):
    return EXE(
        code,
        analysis.scripts,
        name=name,
        console=console,
        exclude_binaries=True,
        upx=False,
        icon=None if sys.platform == "linux" else icon,
        version=windows_details() if sys.platform == "win32" else None,
    )


programs = [program("showtell", console=sys.platform != "darwin")]
if sys.platform == "win32":  # where one program cannot be both a command and a plain window
    programs.append(program("showtellw", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="showtell", upx=False)

if sys.platform == "darwin":
    kinds = ["public.image", "com.adobe.pdf", "public.audio", "public.movie"]
    BUNDLE(
        folder,
        name="Showtell.app",
        icon=icon,
        bundle_identifier="app.showtell.Showtell",
        version=version,
        info_plist={
            "LSMinimumSystemVersion": minimum_macos,
            "NSMicrophoneUsageDescription": "Showtell turns what you say into words, on this Mac.",
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Pictures, documents and recordings",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": kinds,
                }
            ],
        },
    )
