// Compiles the files in a folder, in place, as `nest build` does, with the real CLI plugins.
// Usage: node compile.mjs <folder>
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { before as graphqlPlugin } from '@nestjs/graphql/plugin';
import { before as swaggerPlugin } from '@nestjs/swagger/plugin';
import ts from 'typescript';

const [source] = process.argv.slice(2);
const program = ts.createProgram(
  readdirSync(source).map((file) => path.resolve(source, file)),
  {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.CommonJS,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    strict: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    skipLibCheck: true,
    types: [],
  },
);
const options = { introspectComments: true };
const before = [swaggerPlugin(options, program), graphqlPlugin(options, program)];
if (program.emit(undefined, undefined, undefined, false, { before }).emitSkipped) process.exit(1);
