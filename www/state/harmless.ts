/** Whether a line is plainly `namespace.table`, and not something else that was pasted there. */
export const isTableName = (line: string): boolean =>
  /^[\p{L}\p{M}\p{N}\p{S} _%&'()-]{1,64}(\.[\p{L}\p{M}\p{N}\p{S} _%&'()-]{1,64}){1,6}$/u.test(line) &&
  !/[=$`]|^eyJ/.test(line);
