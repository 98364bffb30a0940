package graph

import (
	_ "embed" // for the list of globals
	"slices"
	"strings"
)

// standardGlobals has the values and types of ECMAScript, browsers and Node, apart from those with one of browserPrefixes.
//
//go:embed script_globals.txt
var standardGlobals string

var (
	standardGlobalSet = wordSet(standardGlobals)
	browserPrefixes   = []string{"HTML", "SVG", "WebGL", "WEBGL_", "RTC", "CSS", "IDB", "GPU", "XR", "DOM", "OES_", "EXT_"}

	// hostGlobals come from module systems, other runtimes, test runners and the best-known script tags.
	hostGlobals = wordSet(`$ $$ ActiveXObject AsyncDisposableStack Buffer BufferEncoding Bun Chai Cypress Deno DisposableStack
EdgeRuntime Express JQuery JSX Mocha NodeJS NodeModule NodeRequire React ReactDOM SuppressedError Temporal URLPattern WebSocketPair _
__dirname __filename after afterAll afterEach angular assert assertType before beforeAll beforeEach bench browser chai chrome
clearImmediate context cy define describe exports expect expectAsync expectTypeOf fail fdescribe fit gc global gtag it jQuery jasmine
jest module onTestFailed onTestFinished pending process QUnit require setImmediate setup should sinon specify spyOn spyOnProperty suite
suiteSetup suiteTeardown teardown test undefined vi vitest xcontext xdescribe xit xspecify xtest`)

	objectMembers = wordSet(`__proto__ apply bind call constructor hasOwnProperty isPrototypeOf length name propertyIsEnumerable
prototype toLocaleString toString valueOf`)

	scriptClasses = wordSet(`ArrayBuffer Blob Buffer Date FormData Headers Map ReadableStream RegExp Request Response Set TextDecoder
TextEncoder URL URLSearchParams Uint8Array WeakMap WeakSet`)

	nodeLibrary = wordSet(`_http_agent _http_client _http_common _http_incoming _http_outgoing _http_server _stream_duplex
_stream_passthrough _stream_readable _stream_transform _stream_wrap _stream_writable _tls_common _tls_wrap assert assert/strict
async_hooks buffer bun child_process cluster console constants crypto dgram diagnostics_channel dns dns/promises domain events fs
fs/promises http http2 https inspector inspector/promises module net os path path/posix path/win32 perf_hooks process punycode
querystring readline readline/promises repl stream stream/consumers stream/promises stream/web string_decoder sys timers
timers/promises tls trace_events tty url util util/types v8 vm wasi worker_threads zlib`)

	pageExtensions = wordSet(".html .htm .php .erb .ejs .hbs .jsp .cshtml .twig .tmpl .pug")
	bundlers       = wordSet("webpack vite rollup esbuild tsup rolldown @rspack/core next react-native")
	autoImporters  = wordSet("nuxt nitropack unplugin-auto-import unimport wxt")
)

func isScriptGlobal(name string) bool {
	return standardGlobalSet()[name] || hostGlobals()[name] || slices.ContainsFunc(browserPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// IsScriptLibrary reports whether a runtime provides a module without any package: fs, node:test, bun:sqlite, a URL.
func IsScriptLibrary(specifier string) bool {
	return nodeLibrary()[specifier] || strings.Contains(specifier, ":")
}

// NodePackageName is the package in a specifier: "@a/b" in "@a/b/c". It is "" for a path or a #name.
func NodePackageName(specifier string) string {
	if specifier == "" || strings.ContainsRune("./#", rune(specifier[0])) {
		return ""
	}
	name, rest, _ := strings.Cut(specifier, "/")
	if name[0] == '@' {
		rest, _, _ = strings.Cut(rest, "/")
		return name + "/" + rest
	}
	return name
}
