// One span for each tool call, read back from the OpenTelemetry SDK's in-memory exporter.
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { Exclude } from 'class-transformer';
import { Param, Tool, ToolError, ToolHost, userMessage } from 'toolhost';
import { tracing } from 'toolhost/otel';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printable, printConversation } from './shared/print';

const exporter = new InMemorySpanExporter();
const spanProcessors = [new SimpleSpanProcessor(exporter)];
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
const tracer = trace.getTracer('shop');

class Product {
  sku = 'K1';
  inStock = 12;
  @Exclude() costPrice = 9;
}

class StockTools {
  @Tool('Finds a product by its SKU.')
  findProduct(@Param('sku', 'As on the label') sku: string): Product {
    // The call's span is active here, so this one becomes its child.
    tracer.startSpan('SELECT products').end();
    if (sku !== 'K1') throw new ToolError(`There is no product ${sku}.`);
    return new Product();
  }
}

const host = new ToolHost([new StockTools()], { middleware: [tracing({ recordResults: true })] });

async function main(): Promise<void> {
  const client = connect([
    reply(toolUse('find_product', { sku: 'K1' }), toolUse('find_product', { sku: 'Z9' })),
    (request) => reply(`I was told: ${lastResults(request).join(' | ')}`),
  ]);
  const params = { ...settings, messages: [userMessage('Are K1 and Z9 in stock?')] };
  await tracer.startActiveSpan('chat', async (span) => {
    printConversation((await host.run(client, params)).messages);
    span.end();
  });

  const spans = exporter.getFinishedSpans();
  const printUnder = (parentId: string | undefined, indent: string): void => {
    for (const span of spans.filter((one) => one.parentSpanContext?.spanId === parentId)) {
      const detail = span.attributes['gen_ai.tool.call.result'] ?? span.status.message ?? '';
      console.log(printable(`${indent}${span.name} ${String(detail)}`.trimEnd()));
      printUnder(span.spanContext().spanId, `${indent}  `);
    }
  };
  console.log('\nThe spans:');
  printUnder(undefined, '');
}

void main();
