import ctypes


def read(address):
    return ctypes.string_at(address)  # here


read(8)
