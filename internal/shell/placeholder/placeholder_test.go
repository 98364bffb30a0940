package placeholder_test

import (
	"os/exec"
	"testing"

	"github.com/patchwinnow/winnow/internal/shell/placeholder"
)

func TestValuesStayTextWhereverTheyStand(t *testing.T) {
	for _, value := range []string{"plain", "a b", `it's "$(echo no)" \ ; ` + "`echo no`", "{v}", "*", "two\nlines"} {
		for _, command := range []string{
			`printf %s {v}`, `printf %s '{v}'`, `printf %s "{v}"`, `sh -c 'printf %s {v}'`, `sh -e -c "printf %s {v}"`,
			`sh -c 'printf %s "{v}"'`, `sh -c "printf %s '{v}'"`, `v=; : \' {other}; printf %s ${v}{v}`,
			"# it's {v}\nprintf %s {v}", `printf %s "$(printf %s {v})"`, "x=`printf %s {v}`; printf %s \"$x\"",
			`sh -c "printf %s \"{v}\""`, `env sh -c 'printf %s '"{v}"`, `printf %s "${unset:-{v}}"`,
			"printf %s \"$(cat <<E\n{v}\nE\n)\"", "cat <<'E' >/dev/null\nit's\nE\nprintf %s {v}",
		} {
			filled := placeholder.Fill(command, map[string][]string{"v": {value}})
			if out, err := exec.Command("sh", "-c", filled).Output(); err != nil || string(out) != value {
				t.Errorf("%s printed %q (%v), want %q", filled, out, err, value)
			}
		}
	}
}
