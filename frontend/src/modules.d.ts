declare module "*.css";

declare module "plotly.js-cartesian-dist-min" {
  interface Plot {
    on(event: string, listener: () => void): void;
  }
  const Plotly: {
    react(element: Element, data: unknown[], layout: object, config: object): Promise<Plot>;
    purge(element: Element): void;
  };
  export default Plotly;
}
