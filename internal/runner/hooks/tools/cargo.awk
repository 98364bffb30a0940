# Gives cargo's joined streams the form that the command asked for.
# apart says that stderr goes elsewhere than stdout; quiet, that the command had -q.

{ plain = $0; gsub(/\033\[[0-9;]*m/, "", plain) }
plain ~ /^running [0-9]+ tests?$/ { testing = 1 }
plain ~ /^test result: / { testing = 0; if (dots) print ""; dots = 0 }

{
	announces = plain ~ /^ +(Running|Doc-tests) /
	if (announces || plain ~ /^error: test failed/ || !testing && plain ~ /^(error|warning)/) binary = testing = 0
	if (binary && quiet && plain ~ /^test .* \.\.\. (ok|ignored)/) { printf "%s", plain ~ /ok$/ ? "." : "i"; dots = 1 }
	else if (binary && quiet && sub(/ \.\.\. FAILED$/, " --- FAILED", plain)) print (dots ? "\n" : "") substr(plain, 6)
	else if (binary) print
	else if (quiet && plain ~ /^ +[A-Z][a-zA-Z-]+ /) { }
	else if (apart) print | "cat >&2"
	else print
	binary = binary || announces
}
