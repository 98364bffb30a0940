package extract

func goLanguages() []*Language { return nil }
