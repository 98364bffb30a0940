autoload -Uz colors
before() { print -P "%F{red}" }
for f (*.zsh(N)) source $f
local words=(${(s: :)line})

# Draws the prompt.
after() {
  before
}
