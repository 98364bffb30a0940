# Turns the events of `go test -json` back into the text that the command asked for.
# form is "json", "verbose" or empty; listed says that packages were named.

function field(name) {
	if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
	return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}

function unquoted(text, plain, at, code) {
	while ((at = index(text, "\\"))) {
		code = substr(text, at + 1, substr(text, at + 1, 1) == "u" ? 5 : 1)
		plain = plain substr(text, 1, at - 1) (code in escapes ? escapes[code] : code)
		text = substr(text, at + 1 + length(code))
	}
	return plain text
}

BEGIN {
	for (i = 1; i < 128; i++) escapes[sprintf("u%04x", i)] = sprintf("%c", i)
	escapes["n"] = "\n"; escapes["t"] = "\t"; escapes["r"] = "\r"; escapes["b"] = "\b"; escapes["f"] = "\f"
	escapes["ufffd"] = "\357\277\275"; escapes["u2028"] = "\342\200\250"; escapes["u2029"] = "\342\200\251"
}

form == "json" || !/^\{"/ { print; next }

{
	action = field("Action"); package = field("Package"); test = field("Test"); text = unquoted(field("Output"))
	key = package SUBSEP test
	if (action == "build-output") printf "%s", text | "cat >&2"
	else if (action == "build-fail") close("cat >&2")
	else if (action == "start") order[started++] = package
	else if (action == "output") output()
	else if (test == "" && action ~ /^(pass|fail|skip)$/) end_package()
	else if (action == "run") running[key] = 1
	else if (action ~ /^(pass|fail|skip)$/) end_test()
}

function output() {
	if (test == "") last[package] = text
	if (test != "" && text ~ /^ *--- (PASS|FAIL|SKIP): / && index(text, ": " test " (")) heading[key] = text
	else if (form || test == "") shown[package] = shown[package] text
	else if (text ~ /^    /) logs[key] = logs[key] text
	else if (text !~ /^=== /) shown[package] = shown[package] text
}

# A result comes before its log, and a subtest's is indented below its test's.
function end_test(parent) {
	text = form || action == "fail" ? heading[key] logs[key] : ""
	delete heading[key]; delete logs[key]; delete running[key]
	for (parent = test; sub(/\/[^\/]*$/, "", parent);) {
		if (!((package, parent) in running)) continue
		gsub(/[^\n]*\n/, "    &", text)
		logs[package, parent] = logs[package, parent] text
		return
	}
	shown[package] = shown[package] text
}

# Packages are printed whole, in the order in which they were named.
function end_package(crashed) {
	for (crashed in logs) if (index(crashed, key) == 1) shown[package] = logs[crashed] shown[package]
	if (!form && listed && action != "fail") shown[package] = last[package]
	ended[package] = 1
	if (!started) flush(package)
	while (printed < started && order[printed + 0] in ended) flush(order[printed++])
	failed = failed || action == "fail"
}

function flush(name) { printf "%s", shown[name]; delete shown[name]; fflush() }

END {
	for (package in shown) printf "%s", shown[package]
	if (failed && listed) print "FAIL"
}
