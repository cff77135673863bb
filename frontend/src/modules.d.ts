declare module "*.css";

declare module "plotly.js-cartesian-dist-min" {
  const Plotly: {
    react(element: Element, data: unknown[], layout: object, config: object): Promise<void>;
    purge(element: Element): void;
  };
  export default Plotly;
}
