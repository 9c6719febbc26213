export { asAdvice, type LandOptions, type LandResult, land } from '../daemon/ending/run-landing.ts';
