package graph

func newScriptRules(*Graph) rules { return plainRules{} }
