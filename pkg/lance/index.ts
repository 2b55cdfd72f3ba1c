export {
  type Decision,
  type Reason,
  type RouteOptions,
  type RoutePlan,
  type RouteRefusal,
  route,
} from "./route.js";
