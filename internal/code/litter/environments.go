package litter

import (
	"io/fs"
	"path"
	"slices"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// An environment is a folder of installed packages, or a build's cache. It is known by its name, or by a marker in it.
var (
	environmentName = lazy.Regexp(
		`^((?:[^/]+/)*?(?:node_modules|bower_components|\.(?:tox|nox|eggs|pixi|venv)|__pypackages__|vendor/bundle))/`)
	environmentMarker = lazy.Regexp(
		`^(.+?)/(?:pyvenv\.cfg$|CACHEDIR\.TAG$|conda-meta/|(?:lib(?:64)?/(?:python|pypy)[\d.]+t?|Lib)/site-packages/)`)
)

// EnvironmentOf is the folder that a file's path shows to be an environment, or "".
func EnvironmentOf(name string) string {
	if m := environmentName().FindStringSubmatch(name); m != nil {
		return m[1]
	} else if m := environmentMarker().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}

// IsEnvironment reports whether a folder among some files, or a link to one, is an environment.
func IsEnvironment(files fs.FS, folder string) bool {
	return EnvironmentOf(folder+"/") == folder ||
		slices.ContainsFunc([]string{"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}, func(marker string) bool {
			_, err := fs.Stat(files, path.Join(folder, marker))
			return err == nil
		})
}
