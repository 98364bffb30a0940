package harness

import "strings"

// resultForm is how a runner prints one result: a pattern with the groups "name" and "status".
type resultForm struct {
	pattern    compiled
	pass, skip string // the statuses that mean each, between blanks; any other is a failure
	rename     func(string) string
}

func form(text, pass, skip string) resultForm {
	return resultForm{pattern(text), pass, skip, asIs}
}

// failure is a form without a status group.
func failure(text string) resultForm { return form(text, "", "") }

func (f resultForm) renamed(rename func(string) string) resultForm {
	first := f.rename
	f.rename = func(name string) string { return rename(first(name)) }
	return f
}

// without removes from each name what the pattern matches.
func (f resultForm) without(text string) resultForm {
	unwanted := pattern(text)
	return f.renamed(func(name string) string { return unwanted().ReplaceAllString(name, "") })
}

// match gives the status "" for a line of another form.
func (f resultForm) match(line string) (name, status string) {
	return f.result(f.pattern().FindStringSubmatch(line))
}

func (f resultForm) result(match []string) (name, status string) {
	if match == nil {
		return "", ""
	}
	groups := map[string]string{}
	for i, group := range f.pattern().SubexpNames() {
		groups[group] += match[i]
	}
	status = failed
	switch word := groups["status"]; {
	case among(word, f.pass):
		status = passed
	case among(word, f.skip):
		status = skipped
	}
	return f.rename(groups["name"]), status
}

// firstMatch is the result by the first of the forms that fits.
func firstMatch(line string, forms ...resultForm) (name, status string) {
	for _, f := range forms {
		if name, status = f.match(line); status != "" {
			break
		}
	}
	return name, status
}

func byLine(prepare func(string) string, forms []resultForm) reader {
	return func(log string, r *results) {
		for line := range strings.SplitSeq(log, "\n") {
			if name, status := firstMatch(prepare(line), forms...); status != "" {
				r.set(name, status)
			}
		}
	}
}

// verbatim reads a result from each line.
func verbatim(forms ...resultForm) reader { return byLine(asIs, forms) }

// stripped does so without the blanks around the line.
func stripped(forms ...resultForm) reader { return byLine(strip, forms) }

// anywhere searches the whole log for one form after another.
func anywhere(forms ...resultForm) reader {
	return func(log string, r *results) {
		for _, f := range forms {
			for _, match := range f.pattern().FindAllStringSubmatch(log, -1) {
				r.set(f.result(match))
			}
		}
	}
}

var escapeSequence = pattern(`\x1b(?:[@-Z\\-_]|\[[0-?]*[ -/]*[@-~])`)

func withoutEscapes(log string) string { return escapeSequence().ReplaceAllString(log, "") }

func rewritten(rewrite func(string) string, read reader) reader {
	return func(log string, r *results) { read(rewrite(log), r) }
}
