// A static binary cannot load the C library's name service modules.
//go:debug netdns=go

package main
