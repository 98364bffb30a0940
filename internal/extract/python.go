package extract

func pythonLanguages() []*Language { return nil }
