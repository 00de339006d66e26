const SPEC = JSON.parse(document.getElementById("spec").textContent);
const BODIES = { "multipart/form-data": "A file", "application/json": "JSON" };

// Adds to an operation's heading the least role that it needs.
const withRole = (Path, { React }) => (props) => {
  const [, path, method] = props.specPath;
  const role = SPEC.paths[path][method]["x-role"] ?? "no key";
  const badge = React.createElement("span", { className: "role" }, role);
  return React.createElement(React.Fragment, null, React.createElement(Path, props), badge);
};

// Shows the choice between a file and JSON as buttons, where a drop-down would hide one of them.
const withButtons = (DropDown, { React }) => (props) => {
  // The drop-down stays, unseen, because it makes the first choice.
  const dropDown = React.createElement(DropDown, props);
  const types = [...props.contentTypes];
  if (!types.includes("multipart/form-data")) return dropDown;
  const buttons = types.map((type) => {
    const pressed = type === props.value;
    const onClick = () => pressed || props.onChange(type);
    const attributes = { key: type, className: "btn", "aria-pressed": pressed, onClick };
    return React.createElement("button", attributes, BODIES[type]);
  });
  return React.createElement("div", { className: "bodies" }, buttons, dropDown);
};

// Swagger UI gives all of these boxes one id, so that any label ticks the first.
const withOwnLabel = (_, { React }) => ({ isIncluded, isDisabled, onChange }) => {
  const box = React.createElement("input", {
    type: "checkbox",
    checked: Boolean(isIncluded) && !isDisabled,
    disabled: isDisabled,
    onChange: (event) => onChange(event.target.checked),
  });
  const attributes = { className: "parameter__empty_value_toggle" };
  return React.createElement("label", attributes, box, "Send empty value");
};

// Swagger UI fails on the empty value of a parameter that can be repeated, unless it is in a list.
const withEmptyLists = (execute, { specSelectors }) => (request) => {
  const { pathName, method, parameters } = request;
  for (const { name, schema } of SPEC.paths[pathName][method].parameters) {
    const ticked = specSelectors.parameterInclusionSettingFor([pathName, method], name, "query");
    if (ticked && schema.type === "array" && !parameters[`query.${name}`]?.length) {
      parameters[`query.${name}`] = [""];
    }
  }
  return execute(request);
};

// Swagger UI would carry the state of the file's form over into the JSON, in place of the example.
const withFreshBody = (setContentType, { oas3Actions }) => ({ value, pathMethod }) => {
  oas3Actions.setRequestBodyValue({ value: undefined, pathMethod });
  return setContentType({ value, pathMethod });
};

// Execute stays in view, so its reply can arrive far below.
const reveal = (element) => element?.scrollIntoView({ block: "center" });
const withScroll = (Reply, { React }) => (props) =>
  React.createElement("div", { ref: reveal }, React.createElement(Reply, props));

SwaggerUIBundle({
  dom_id: "#reference",
  spec: SPEC,
  deepLinking: true,
  tryItOutEnabled: location.search === "?try",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  plugins: [
    {
      wrapComponents: {
        OperationSummaryPath: withRole,
        contentType: withButtons,
        liveResponse: withScroll,
        ParameterIncludeEmpty: withOwnLabel,
      },
      statePlugins: {
        oas3: { wrapActions: { setRequestContentType: withFreshBody } },
        spec: { wrapActions: { executeRequest: withEmptyLists } },
      },
    },
  ],
});
