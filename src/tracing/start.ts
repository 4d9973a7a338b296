import { quoted } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';
import type { Tracing } from './observation.ts';

/** Tracing, if OpenTelemetry's variables ask for it. Otherwise none of its code is loaded. */
export async function startTracing(log: Log): Promise<Tracing | undefined> {
  const { env } = process;
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporters = (env.OTEL_TRACES_EXPORTER || (endpoint ? 'otlp' : 'none')).split(/\s*,\s*/);
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || exporters.includes('none')) return undefined;

  const protocol =
    env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/protobuf';
  // These variables are often set for a whole cluster, so one that cannot be met must not stop the gateway.
  if (!exporters.includes('otlp') || (protocol !== 'http/protobuf' && protocol !== 'http/json')) {
    const asked = quoted(exporters.includes('otlp') ? protocol : exporters.join());
    log.warn({}, `Tracing is off: spans go by otlp, as http/protobuf or http/json, and not by ${asked}.`);
    return undefined;
  }
  const { OTLPTraceExporter } = await (protocol === 'http/json'
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  return (await import('./sdk.ts')).tracingTo(new OTLPTraceExporter(), log);
}
