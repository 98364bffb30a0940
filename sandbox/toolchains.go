package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// toolchain is what one language's tools keep outside a project. It counts only for a project that uses them.
type toolchain struct {
	signs []string // names or extensions of the project's files
	needs func(u user) needs
}

// needs are paths outside the tree.
type needs struct {
	// caches are addressed by content or by a published version, so all trees and the user can share them.
	caches []string
	create []string // those of them that are worth making: filling them anew in each run is slow
	// For a private HOME: the folders that it gets a whole copy of, and the settings that go with it.
	copies    []string
	variables func(home, temp string) []string
}

const pythonSign = ".py"

var toolchains = []toolchain{
	{[]string{"go.mod"}, func(u user) needs {
		gopath, _, _ := strings.Cut(cmp.Or(u.goSetting("GOPATH"), u.path("go")), ":")
		build := cmp.Or(u.goSetting("GOCACHE"), filepath.Join(u.cacheDir(), "go-build"))
		modules := cmp.Or(u.goSetting("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
		return needs{
			create: []string{build, modules, filepath.Join(gopath, "pkg", "sumdb")},
			// A module's path is part of its key in the build cache.
			variables: func(string, string) []string { return []string{"GOCACHE=" + build, "GOMODCACHE=" + modules} },
		}
	}},
	{[]string{"Cargo.toml"}, func(u user) needs {
		cargo := cmp.Or(u.env["CARGO_HOME"], u.path(".cargo"))
		return needs{
			create: []string{cargo + "/registry"},
			caches: []string{cargo + "/git", cargo + "/.package-cache", cargo + "/.package-cache-mutate", u.cacheDir() + "/sccache"},
			variables: func(string, string) []string {
				if _, err := os.Stat(cargo + "/.package-cache"); err != nil {
					return nil // cargo could not make its lock there
				}
				return []string{"CARGO_HOME=" + cargo} // it also looks above the tree, and would read a copy's settings twice
			},
		}
	}},
	{[]string{"package.json"}, func(u user) needs {
		return needs{caches: []string{
			u.path(".npm/_cacache"), u.path(".yarn/berry/cache"), u.cacheDir() + "/yarn", u.cacheDir() + "/node/corepack",
		}}
	}},
	{[]string{"pnpm-lock.yaml"}, func(u user) needs {
		return needs{caches: []string{u.path(".local/share/pnpm/store")}, variables: func(string, string) []string {
			// Hard links would make the tree's packages and the user's the same files.
			return []string{"npm_config_package_import_method=clone-or-copy", "pnpm_config_package_import_method=clone-or-copy"}
		}}
	}},
	{[]string{pythonSign}, func(u user) needs {
		sites, _ := filepath.Glob(u.path(".local/lib/python*"))
		// uv's cache is not shared: it holds builds of the project, and is hard-linked into the user's environments.
		return needs{copies: sites, variables: func(home, _ string) []string { return []string{"UV_CACHE_DIR=" + home + "/.uv-cache"} }}
	}},
	{[]string{".c", ".cc", ".cpp"}, func(u user) needs {
		return needs{caches: []string{cmp.Or(u.env["CCACHE_DIR"], u.cacheDir()+"/ccache"), u.path(".ccache")}}
	}},
	{[]string{"pom.xml", "build.gradle", "build.gradle.kts"}, func(u user) needs {
		gradle := cmp.Or(u.env["GRADLE_USER_HOME"], u.path(".gradle"))
		return needs{
			caches: []string{gradle + "/caches", gradle + "/wrapper"},
			copies: []string{u.path(".m2")}, // no cache: `mvn install` puts the project there
			variables: func(home, temp string) []string { // Java reads neither HOME nor TMPDIR
				options := u.env["JAVA_TOOL_OPTIONS"] + ` -Duser.home="` + home + `" -Djava.io.tmpdir="` + temp + `"`
				return []string{"JAVA_TOOL_OPTIONS=" + strings.TrimSpace(options)}
			},
		}
	}},
}

// user is where the commands would look for the user's things.
type user struct {
	home string
	env  map[string]string
}

func (u user) path(name string) string { return filepath.Join(u.home, name) }

func (u user) cacheDir() string { return u.folder("XDG_CACHE_HOME", ".cache", "Library/Caches") }

// folder is os.UserCacheDir or os.UserConfigDir in the commands' environment.
func (u user) folder(variable, usual, onMac string) string {
	if runtime.GOOS == "darwin" {
		return u.path(onMac)
	}
	return cmp.Or(u.env[variable], u.path(usual))
}

// goSetting reads what `go env -w` stores. Asking the go command would write its counters to HOME.
func (u user) goSetting(name string) string {
	config := u.folder("XDG_CONFIG_HOME", ".config", "Library/Application Support")
	stored, _ := os.ReadFile(cmp.Or(u.env["GOENV"], config+"/go/env"))
	_, rest, _ := strings.Cut("\n"+string(stored), "\n"+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return cmp.Or(u.env[name], value)
}
