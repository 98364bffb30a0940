package graph

func newJVMRules(*Graph) rules { return plainRules{} }
