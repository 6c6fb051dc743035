"""How an address is named to a reader. Analyses and reports both need it."""

import re
from urllib.parse import unquote

#: The address of a file on these sites does not tell what it is.
_SHARING_SITES = {
    "Google Drive": ("drive.google.com", "drive.usercontent.google.com"),
    "Baidu Netdisk": ("pan.baidu.com",),
    "OneDrive": ("1drv.ms", "onedrive.live.com", "sharepoint.com"),
    "Dropbox": ("dropbox.com",),
    "Box": ("box.com",),
    "MEGA": ("mega.nz",),
    "Zenodo": ("zenodo.org",),
    "figshare": ("figshare.com",),
    "Quark": ("pan.quark.cn",),
    "Aliyun Drive": ("aliyundrive.com", "alipan.com"),
    "Weiyun": ("share.weiyun.com",),
    "Tsinghua Cloud": ("cloud.tsinghua.edu.cn",),
    "Yandex Disk": ("disk.yandex.ru", "disk.yandex.com", "yadi.sk"),
}


def host_of(url: str) -> str:
    """Without `www.`."""
    return url.partition("://")[2].partition("/")[0].removeprefix("www.")


def sharing_site(url: str) -> str | None:
    """The name of the site for sharing files that an address is on."""
    host = f".{host_of(url)}"
    sites = _SHARING_SITES.items()
    return next((name for name, hosts in sites if any(host.endswith(f".{each}") for each in hosts)), None)


def short_name(name: str) -> str:
    """Of an address, the file's name, or else where it is."""
    if "://" not in name:
        return name
    file = name.rstrip("/").rpartition("/")[2]
    if re.search(r"[a-zA-Z\d].*\.[a-z]\w{1,11}$", file) and name.rstrip("/").count("/") > 2:
        return unquote(file)
    return sharing_site(name) or name.partition("://")[2].removeprefix("www.")
