package extract

func compiledLanguages() []*Language { return nil }
