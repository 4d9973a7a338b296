import {
  context,
  defaultTextMapGetter,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import type { Log } from '../domain/log.ts';
import { withDeadline } from '../guard/deadline.ts';
import type { OpenSpan, Tracing } from './observation.ts';

/** The longest that a shutdown waits for a collector. */
const flushMs = 3000;

function ending(span: Span): OpenSpan['end'] {
  return (attributes, failure) => {
    span.setAttributes({ ...attributes, 'error.type': failure });
    if (failure) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  };
}

/** Logs when exports begin to fail and when they work again, which the SDK keeps to itself. */
function reporting(exporter: SpanExporter, log: Log): SpanExporter {
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && !isFailing) log.warn({ err: result.error }, 'Spans cannot be exported');
        if (!result.error && isFailing) log.info({}, 'Spans can be exported again');
        isFailing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** It registers nothing globally, so a program that mounts the gateway keeps its own SDK. */
export function tracingTo(exporter: SpanExporter, log: Log): Tracing {
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'shelfgate' }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(reporting(exporter, log))],
  });
  const tracer = provider.getTracer('shelfgate');
  const propagator = new W3CTraceContextPropagator();
  return {
    startRequest({ method, headers }) {
      const active = context.active();
      const parent = trace.getSpan(active)
        ? active
        : propagator.extract(active, headers, defaultTextMapGetter);
      const attributes = { 'http.request.method': method, 'http.route': '/graphql' };
      const span = tracer.startSpan(`${method} /graphql`, { kind: SpanKind.SERVER, attributes }, parent);
      if (!span.isRecording()) return undefined;
      const inside = trace.setSpan(parent, span);
      return {
        traceId: span.spanContext().traceId,
        end: ending(span),
        startChild(name, attributes) {
          const kind = 'db.system.name' in attributes ? SpanKind.CLIENT : SpanKind.INTERNAL;
          return { end: ending(tracer.startSpan(name, { kind, attributes }, inside)) };
        },
      };
    },
    close: () => withDeadline(provider.shutdown(), flushMs, () => {}).catch(() => {}),
  };
}
