/** What `--help` prints. */
export const HELP = `Usage: toolhost <command> <module> [options]

<module> is a compiled JavaScript file. Its default export is a ToolHost, a
Conversations or a Nest app, or a function that returns one.

Commands
  list <module>                 Show each tool, its parameters and its size
  check <module>                Report errors, warnings, hints, skipped routes
                                and the size of the tool list
  call <module> <tool> [input]  Call one tool. The input is JSON, @file, or - for
                                standard input. Default: {}
  inspect <module>              Serve a page that shows and calls the tools, and
                                shows the conversations
  eval <module> <cases>         Measure whether a model picks the right tools. The
                                cases are a JSON file. Only read-only tools run
  mcp <module>                  Serve the tools over MCP, on stdio

Options
  --context <json | @file>  The context that tools get (all but check)
  --json                    Print what the API would get (list, call), or the
                            whole report (eval)
  --approve                 Approve the call, if it needs approval (call)
  --port <number>           The port on 127.0.0.1 (inspect). Default: a free one
  --model <id>              The model to ask, with ANTHROPIC_API_KEY (eval)
  --params <json | @file>   The request's other parameters, such as system (eval)
  --repeat <number>         How often to try each case (eval). Default: 1
  --cassette <file>         Replay this file or, if it is missing, record it (eval)
  -h, --help                Show this text

The exit code is 0 for success, 1 for a failed call, a failed case or a faulty
module, and 2 for a mistake in the command or in the cases.

Example
  toolhost call dist/tools.js find_order '{"order_id": "A-1"}'`;
