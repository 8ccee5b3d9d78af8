// Prints, as JSON, what OHIF's SR extension would draw for a structured report.
// Usage: NODE_PATH=.../node_modules node ohif_lesions.js REPORT.dcm IMAGE_ID...
// An IMAGE_ID is SOP_INSTANCE_UID:FRAME. The extension and dcmjs are real; the viewer around them is a stub.

const fs = require("fs");
const Module = require("module");
const dcmjs = require("dcmjs");

const [reportFile, ...imageIds] = process.argv.slice(2);
const drawn = [];

// Has `members`, and answers any other name or call with another stub.
function stub(members = {}) {
  return new Proxy(function () {}, {
    get: (target, name) => (name in members ? members[name] : name === "prototype" ? target.prototype : stub()),
    apply: () => stub(),
  });
}

const sopClassDictionary = { ComprehensiveSR: "1.2.840.10008.5.1.4.1.1.88.33" };
const viewer = {
  "@ohif/core": stub({
    utils: stub({ sopClassDictionary, sortDisplaySetsCopy: (displaySets) => displaySets }),
    classes: stub({
      MetadataProvider: {
        getUIDsFromImageID: (id) => ({ SOPInstanceUID: id.split(":")[0], frameNumber: id.split(":")[1] }),
      },
    }),
  }),
  "@ohif/i18n": { t: (text) => text },
  "@cornerstonejs/adapters": stub({
    adaptersSR: stub({ Cornerstone3D: stub({ COMMENT_CODE: { schemeDesignator: "DCM", value: "121106" } }) }),
  }),
  "@cornerstonejs/core": stub({ utilities: stub({ imageToWorldCoords: (imageId, pixel) => pixel }) }),
  "@cornerstonejs/tools": stub({ annotation: stub({ state: { addAnnotation: (one) => drawn.push(one) } }) }),
};

function loadExtension() {
  const name = "@ohif/extension-cornerstone-dicom-sr";
  const source = fs.readFileSync(require.resolve(name), "utf8");
  const extension = new Module(name);
  globalThis.document = stub();
  new Function("module", "exports", "require", source)(extension, {}, (other) => viewer[other] ?? stub());
  return extension.exports.default;
}

function readInstance(path) {
  const file = dcmjs.data.DicomMessage.readFile(new Uint8Array(fs.readFileSync(path)).buffer);
  return dcmjs.data.DicomMetaDictionary.naturalizeDataset(file.dict);
}

async function main() {
  const services = {
    displaySetService: stub({ activeDisplaySets: [{}] }),
    measurementService: { getSourceMappings: () => [] },
    customizationService: { getCustomization: () => undefined },
  };
  const extensionManager = { getDataSources: () => [{ getImageIdsForDisplaySet: () => imageIds }] };
  const [handler] = loadExtension().getSopClassHandlerModule({ servicesManager: { services }, extensionManager });
  const [displaySet] = handler.getDisplaySetsFromSeries([readInstance(reportFile)]);
  await displaySet.load();
  const lesions = drawn.map(({ metadata, data }) => ({
    tracking_uid: data.TrackingUniqueIdentifier,
    image: metadata.referencedImageId,
    shapes: data.renderableData,
    labels: Object.fromEntries(data.labels.map(({ label, value }) => [label, value])),
  }));
  console.log(`\n${JSON.stringify(lesions)}`);
}

main();
