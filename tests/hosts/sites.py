import ctypes
import sys
import threading

library = ctypes.CDLL("libsites.so")
package = {}
source = "def helper(call):\n    return (lambda: call(8))()\n"
exec(compile(source, "/somewhere/site-packages/package.py", "exec"), package)


def steps():
    for _ in range(50):
        library.item()  # line 13
        yield
        library.item()  # line 15


def work():
    library.start()
    list(steps())
    package["helper"](library.launch)  # line 21
    far = "x = 1\n" * 400 + "for _ in range(9): library.item()"
    exec(compile(far, "far.py", "exec"))


thread = threading.Thread(target=work)
thread.start()
thread.join()
print(sys.version_info[0])
