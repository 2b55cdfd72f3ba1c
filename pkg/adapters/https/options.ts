/** LanceDB's options for every service, such as `timeout`, `allow_http` and `headers.NAME`. */
export interface HttpsOptions {
  fetch?: typeof fetch;
  [option: string]: string | number | boolean | typeof fetch | undefined;
}
