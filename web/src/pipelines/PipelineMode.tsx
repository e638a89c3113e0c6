export default function PipelineMode(): null {
  return null;
}
