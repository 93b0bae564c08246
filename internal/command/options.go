package command

import "regexp"

// flagsForOptions turns the library's options, as its messages spell them, into the command's flags.
var flagsForOptions = []struct {
	option *regexp.Regexp
	flag   string
}{
	{regexp.MustCompile(`taco\.Declare\("([^"]*)"\)`), "-f=$1:dense"},
	{regexp.MustCompile(`taco\.Extent\("([^"]*)", "([^"]*)"\)`), "-d=$1:$2"},
	{regexp.MustCompile(`taco\.Extent\b`), "-d"},
	{regexp.MustCompile(`leaving out taco\.Fill\("([^"]*)", …\)`), "giving -fill=$1:auto"},
	{regexp.MustCompile(`taco\.Operator\b`), "-op"},
	{regexp.MustCompile(`taco\.ReadType\b`), "-t"},
	{regexp.MustCompile(`taco\.RecordFill\b`), "-fill"},
	{regexp.MustCompile(`taco\.Properties\("([^"]*)", "([^"]*)"\)`), "-prop=$1:$2"},
}

// inFlags returns one of the library's messages as the command's users need it.
func inFlags(message string) string {
	for _, row := range flagsForOptions {
		message = row.option.ReplaceAllString(message, row.flag)
	}
	return message
}
